"""A reply while it streams in."""

from dataclasses import dataclass, field

from langchain_core.messages import AIMessage, AIMessageChunk
from langchain_core.messages.ai import add_ai_message_chunks

from agent.llm.http_client import ProviderFields
from agent.llm.messages import Reply, ToolCall, count_tokens
from agent.llm.reasoning import without_reasoning

_MAX_CHARACTERS = 60_000  # for a server that ignores the token limit


@dataclass
class StreamedReply:
    prompt_tokens: int  # an estimate, used if the endpoint reports no usage
    provider_fields: ProviderFields = field(default_factory=ProviderFields)
    _chunks: list[AIMessageChunk] = field(default_factory=list)
    _content: str = ""
    _arguments: str = ""  # of all tool calls

    def add(self, chunk: AIMessageChunk) -> None:
        # Chunks are added up once, at the end, since each addition parses all arguments again.
        self._chunks.append(chunk)
        self._content += chunk.text
        self._arguments += "".join(part["args"] or "" for part in chunk.tool_call_chunks)

    @property
    def text(self) -> str:
        return without_reasoning(self._content)

    @property
    def output(self) -> str:
        """All that the model has generated so far."""
        fields = self.provider_fields
        return self._content + (fields.reasoning_content or fields.reasoning) + self._arguments

    @property
    def is_only_thinking(self) -> bool:
        """OpenAI hides the thinking, so there it shows only as a reply that ran out of tokens."""
        has_calls = any(chunk.tool_call_chunks for chunk in self._chunks)
        if self.text.strip() or has_calls or self._ended_by("content_filter"):
            return False
        return bool(self.output.strip()) or self._ended_by("length")

    @property
    def is_too_long(self) -> bool:
        return len(self.output) > _MAX_CHARACTERS

    @property
    def tokens(self) -> int:
        # Not LangChain's sum, because some servers send the running total with every chunk.
        totals = [c.usage_metadata["total_tokens"] for c in self._chunks if c.usage_metadata]
        if any(totals) or not self.output:
            return max(totals, default=0)
        return self.prompt_tokens + count_tokens(self.output)

    def finish(self) -> Reply:
        whole = add_ai_message_chunks(AIMessageChunk(content=""), *self._chunks)
        # Not `whole.tool_calls`: LangChain completes truncated JSON, and such a call must not run.
        calls = tuple(
            ToolCall(call["id"] or "", call["name"] or "", call["args"] or "")
            for call in whole.tool_call_chunks
        )
        fields = self.provider_fields
        kept = {
            "reasoning_content": fields.reasoning_content,
            "extra_content": fields.extra_content,
        }
        message = AIMessage(
            self.text,
            tool_calls=whole.tool_calls,
            invalid_tool_calls=whole.invalid_tool_calls,
            additional_kwargs=kept if calls else {},
        )
        was_filtered = self._ended_by("content_filter")
        cut_short = self.is_too_long or was_filtered or self._ended_by("length")
        return Reply(self.text.strip(), self.tokens, cut_short, calls, message, was_filtered)

    def _ended_by(self, reason: str) -> bool:
        return any(each.response_metadata.get("finish_reason") == reason for each in self._chunks)
