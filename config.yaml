# docs/configuration.md lists every key. Tokens go in .env.
data_dir: data
language: auto            # multilingual also finds pages in another language than the question's
models:
  effort: balanced        # thorough is more accurate, for 4 GB of memory and a 3 GB download
sources:
  - name: handbook
    type: folder
    path: examples/wiki
    url: https://wiki.example.com/    # the base of citation links
reindex: {cron: "0 3 * * *", timezone: UTC, watch: true}
limits: {questions_per_minute: 10, questions_per_day: 300}
admins: []                # such as "slack:U0456"
discord: {allow: []}      # server ids
telegram: {allow: []}     # chat and user ids
# llm: {provider: ollama, model: qwen3:8b}    # without a model, answers are quotes
