"""Sends chat requests to the configured server and to no other address, with bounded concurrency.

The `openai` library retries timeouts, 429 and 5xx with exponential backoff, and honours `Retry-After`. Its
asynchronous client runs in a background thread, so that a cancelled job can abort a request that hangs.
"""

import asyncio
import re
import ssl
from collections.abc import Callable, Iterable
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import ExitStack
from functools import cached_property
from itertools import islice
from typing import Any, Self

import httpx2
import msgspec
import openai
from anyio.from_thread import start_blocking_portal

from nlp_engine.llm.chat import ChatRequest, Failure, Reply, ServerUnavailable, decode_completion
from nlp_engine.llm.server import API_KEY_VARIABLE, MODEL_VARIABLE, TIMEOUT_VARIABLE, URL_VARIABLE, Server

CONNECT_TIMEOUT_SECONDS = 10
POLL_INTERVAL_SECONDS = 0.25
DRAIN_TIMEOUT_SECONDS = 5  # how long a cancelled run waits for the replies to requests that it has already sent
MAX_RETRY_DELAY_SECONDS = 120
MAX_CONSECUTIVE_FAILURES = 16
UNNAMED_MODEL = "default"  # for a server that does not list its models

_TRANSIENT_FAILURES = (Failure.TIMEOUT, Failure.RATE_LIMITED, Failure.SERVER_ERROR)
_OUTPUT_MODES = ("json_schema", "json_object", "text")  # from the strictest to the most widely supported
_OUTPUT_MODE_ERROR = re.compile(r"response.format|json.schema|json.object|grammar|structured.output", re.IGNORECASE)
_CONTEXT_ERROR = re.compile(
    r"context.(length|size|window)|max.model.len|(prompt|input) is too long|too many tokens", re.IGNORECASE
)
# The library adds other headers from OPENAI_* variables, which are meant for another service.
_ALLOWED_HEADERS = ("accept", "accept-encoding", "content-length", "content-type", "user-agent")


class ChatClient:
    """A connection to `server`. Use it as a context manager."""

    def __init__(self, server: Server) -> None:
        self.server = server
        self._output_mode: str | None = None  # set once the server has accepted one
        self._consecutive_failure_count = 0
        self._is_stopping = False

    def __enter__(self) -> Self:
        http_client = httpx2.AsyncClient(
            trust_env=False,  # ignores proxy variables
            follow_redirects=False,
            verify=ssl.create_default_context() if self.server.url.lower().startswith("https") else True,
            event_hooks={"request": [self._prepare_request]},
        )
        timeout_seconds = self.server.timeout_seconds
        client = openai.AsyncOpenAI(
            base_url=self.server.url,
            api_key="unused",  # `_prepare_request` sets the header; None would select OPENAI_API_KEY
            timeout=httpx2.Timeout(timeout_seconds, connect=min(timeout_seconds, CONNECT_TIMEOUT_SECONDS)),
            max_retries=self.server.max_retries,
            http_client=http_client,
        )
        with ExitStack() as stack:
            self._portal = stack.enter_context(start_blocking_portal())
            self._client = stack.enter_context(self._portal.wrap_async_context_manager(client))
            self._exit_stack = stack.pop_all()
        return self

    def __exit__(self, *exception: object) -> None:
        self._exit_stack.close()

    @cached_property
    def model(self) -> str:
        """The configured model, or else the only one that the server lists."""
        if self.server.model:
            return self.server.model
        names = self._portal.call(self._list_models)
        if len(names) > 1:
            raise ServerUnavailable(f"{self.server.host} has several models. Set {MODEL_VARIABLE} to one of {names}.")
        return names[0] if names else UNNAMED_MODEL

    def send_requests[Key](
        self,
        requests: Iterable[tuple[Key, ChatRequest]],
        on_reply: Callable[[Key, Reply], None],
        on_poll: Callable[[], None] = lambda: None,
    ) -> None:
        """Send `requests`, and call `on_reply` with the key and the reply of each, in the order of completion.

        Both callbacks run in this thread. `on_poll` is called several times a second, and may raise to cancel the
        rest; replies that arrive soon afterwards still reach `on_reply`. Raise `ServerUnavailable` if the server is
        unreachable, refuses the credentials, or fails repeatedly.
        """
        unsent = iter(requests)
        pending: dict[Future[Reply], Key] = {}
        self._is_stopping = False
        try:
            while True:
                on_poll()
                for key, request in islice(unsent, self.server.concurrency - len(pending)):
                    pending[self._portal.start_task_soon(self._fetch_reply, self.model, request)] = key
                if not pending:
                    return
                for future in wait(pending, POLL_INTERVAL_SECONDS, FIRST_COMPLETED).done:
                    key, reply = pending.pop(future), future.result()
                    on_reply(key, reply)
                    self._count_failure(reply)
        finally:
            self._drain_requests(pending, on_reply)

    def _drain_requests[Key](self, pending: dict[Future[Reply], Key], on_reply: Callable[[Key, Reply], None]) -> None:
        """Deliver the `pending` replies that arrive within `DRAIN_TIMEOUT_SECONDS`, and abort the other requests."""
        self._is_stopping = True
        try:
            for future in wait(pending, DRAIN_TIMEOUT_SECONDS).done:
                if not future.cancelled() and not future.exception():
                    on_reply(pending[future], future.result())
        finally:
            for future in pending:
                future.cancel()

    def _count_failure(self, reply: Reply) -> None:
        is_server_fault = reply in _TRANSIENT_FAILURES or (reply is Failure.REJECTED and not self._output_mode)
        self._consecutive_failure_count = self._consecutive_failure_count + 1 if is_server_fault else 0
        if self._consecutive_failure_count >= MAX_CONSECUTIVE_FAILURES:
            advice = f" Raise {TIMEOUT_VARIABLE} if the model is slow." if reply is Failure.TIMEOUT else ""
            raise ServerUnavailable(
                f"{MAX_CONSECUTIVE_FAILURES} requests in a row to {self.server.host} failed: {reply}.{advice}"
            )

    async def _prepare_request(self, request: httpx2.Request) -> None:
        """Set the headers of each attempt. Abort a retry that is due after the run has been cancelled."""
        if self._is_stopping:
            raise asyncio.CancelledError
        for name in list(request.headers):
            # The library reads its own header back, to decide whether to parse the response.
            if name.lower() not in (*_ALLOWED_HEADERS, "x-stainless-raw-response"):
                del request.headers[name]
        request.headers["Host"] = request.url.netloc.decode()
        if self.server.api_key:
            request.headers["Authorization"] = f"Bearer {self.server.api_key}"

    async def _list_models(self) -> list[str]:
        try:
            page = await self._client.with_options(timeout=CONNECT_TIMEOUT_SECONDS, max_retries=0).models.list()
            return [str(model.id)[:200] for model in page.data[:20]]
        except openai.APIConnectionError:
            raise self._build_connection_error() from None
        except openai.APIError, AttributeError, TypeError, ValueError:
            return []

    async def _fetch_reply(self, model: str, request: ChatRequest) -> Reply:
        """Send `request` in the strictest output mode that the server accepts.

        The library's exceptions are never chained or shown, because a server's error may quote the note or the key.
        """
        for mode in _OUTPUT_MODES[_OUTPUT_MODES.index(self._output_mode or _OUTPUT_MODES[0]) :]:
            try:
                body = await self._post_request(model, request, mode)
            except openai.APIStatusError as error:
                failure = self._classify_status(error)
                is_untested = failure is Failure.REJECTED and self._output_mode != mode
                if not (is_untested or _OUTPUT_MODE_ERROR.search(error.message)) or failure is Failure.TOO_LONG:
                    return failure
            except (openai.APIConnectionError, TimeoutError) as error:
                if isinstance(error.__cause__, httpx2.ConnectError | httpx2.ConnectTimeout):
                    raise self._build_connection_error() from None
                is_timeout = isinstance(error, openai.APITimeoutError | TimeoutError)
                return Failure.TIMEOUT if is_timeout else Failure.SERVER_ERROR
            else:
                self._output_mode = mode
                return decode_completion(body)
        return failure

    async def _post_request(self, model: str, request: ChatRequest, mode: str) -> bytes:
        response_format: Any = openai.omit if mode == "text" else {"type": mode}
        if mode == "json_schema":
            response_format["json_schema"] = {"name": "reply", "schema": request.reply_schema}
        # The library's timeout applies to each read, so it would never end a response that trickles in.
        deadline_seconds = (self.server.timeout_seconds + MAX_RETRY_DELAY_SECONDS) * (self.server.max_retries + 1)
        async with asyncio.timeout(deadline_seconds):
            response = await self._client.chat.completions.with_raw_response.create(
                model=model,
                messages=msgspec.to_builtins(list(request.messages)),
                response_format=response_format,
                max_tokens=request.max_tokens,
                temperature=0,
            )
        return response.content

    def _classify_status(self, error: openai.APIStatusError) -> Failure:
        """Return the failure that `error` means for one request. Raise `ServerUnavailable` if it concerns them all."""
        status = error.status_code
        if status in (401, 403):
            advice = f"Check {API_KEY_VARIABLE}."
        elif status in (404, 405):
            advice = f"Check {MODEL_VARIABLE}, and that {URL_VARIABLE} ends in /v1."
        elif 300 <= status < 400:
            advice = f"Redirects are not followed: set {URL_VARIABLE} to the final address."
        elif status == 429:
            return Failure.RATE_LIMITED
        elif status == 413 or (status in (400, 422, 500) and _CONTEXT_ERROR.search(error.message)):
            return Failure.TOO_LONG
        else:
            return Failure.TIMEOUT if status == 408 else Failure.SERVER_ERROR if status >= 500 else Failure.REJECTED
        raise ServerUnavailable(f"{self.server.host} answered HTTP {status}. {advice}") from None

    def _build_connection_error(self) -> ServerUnavailable:
        return ServerUnavailable(
            f"Cannot connect to {self.server.host}. Check {URL_VARIABLE}, that the server is running, and its "
            "certificate if it uses HTTPS."
        )
