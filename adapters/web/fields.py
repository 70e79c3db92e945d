"""Types that several routes accept."""

from typing import Annotated

from pydantic import AfterValidator, Field

from bot.messaging.messages import storable

Name = Annotated[str, Field(min_length=1, max_length=2000), AfterValidator(storable)]
"""An id, a source or a path, which is only ever looked up."""

Text = Annotated[str, Field(min_length=1, max_length=10_000), AfterValidator(storable)]

TextOrBlank = Annotated[str, Field(max_length=10_000), AfterValidator(storable)]
