FROM python:3.11-slim AS build
WORKDIR /src
RUN python -m venv /opt/wikibot
COPY requirements.txt .
RUN /opt/wikibot/bin/pip install --no-cache-dir -r requirements.txt
COPY . .
RUN /opt/wikibot/bin/pip install --no-cache-dir --no-deps .
ARG OCR
RUN if [ -n "$OCR" ]; then \
    /opt/wikibot/bin/pip install --no-cache-dir -c requirements-dev.txt ".[ocr]"; fi

FROM python:3.11-slim
# Git sources need git, and ssh for private repositories.
RUN apt-get update \
    && apt-get install -y --no-install-recommends git openssh-client \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --create-home --home-dir /data wikibot
COPY --from=build /opt/wikibot /opt/wikibot
COPY config.yaml /app/
COPY examples /app/examples
WORKDIR /app
ENV PATH=/opt/wikibot/bin:$PATH \
    PYTHONUNBUFFERED=1 \
    WIKIBOT_DATA_DIR=/data/state \
    WIKIBOT_MODELS__FOLDER=/data/models \
    WIKIBOT_SERVER__HOST=0.0.0.0
USER 10001
# The models are downloaded into the volume at the first start, and are not part of the image.
VOLUME /data
EXPOSE 8000
HEALTHCHECK --interval=30s --timeout=5s --start-period=30s \
    CMD ["python", "-c", "import http.client as h; c = h.HTTPConnection('127.0.0.1', 8000, timeout=4); c.request('GET', '/health'); raise SystemExit(c.getresponse().status != 200)"]
ENTRYPOINT ["wikibot"]
CMD ["serve"]
