"""Health probes and metrics. No token is needed."""

from fastapi import APIRouter, Request, Response
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4
from pydantic import BaseModel, Field

from adapters.web.dependencies import RunningBot
from bot.app.gauges import update_gauges

router = APIRouter(tags=["Health"])


class Health(BaseModel):
    status: str = "ok"


class Readiness(BaseModel):
    ready: bool = Field(description="Search answers.")
    complete: bool = Field(description="The index is complete: every page is read and embedded.")


@router.head("/health", include_in_schema=False)
@router.get("/health")
async def health() -> Health:
    """200 while the process is alive."""
    return Health()


@router.head("/ready", include_in_schema=False)
@router.get("/ready", responses={503: {"model": Readiness}})
async def ready(bot: RunningBot, response: Response) -> Readiness:
    """200 once search answers, and 503 before that or while the database is down."""
    answers, complete = await bot.readiness()
    response.status_code = 200 if answers else 503
    return Readiness(ready=answers, complete=complete)


@router.get("/metrics", response_class=PlainTextResponse)
async def metrics(request: Request, bot: RunningBot) -> Response:
    """Prometheus metrics: numbers only, and no page's or person's text."""
    await update_gauges(request.app.state.metrics, bot)
    return Response(request.app.state.metrics.render(), media_type=CONTENT_TYPE_PLAIN_0_0_4)
