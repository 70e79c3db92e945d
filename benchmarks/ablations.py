"""Score the product with one part at a time taken out. See docs/benchmarks.md.

python -m benchmarks.ablations SET... --work FOLDER [--sample N] [--only NAME...]
"""

import asyncio
from contextlib import ExitStack
from typing import Any
from unittest.mock import patch

from benchmarks.quality import SHOWN, cells, indexed, parser, score_product
from benchmarks.question_sets import QuestionSet, print_table
from benchmarks.remembering import RememberingModels
from rag.search import query, ranking, view

NO_RERANKER = patch.object(ranking, "rerank", lambda _, candidates, *rest: candidates)
NO_GRAPH = patch.object(view, "follow_graph", lambda _, candidates, fusion: candidates)
NO_VECTORS = patch.object(view.View, "_embedder", None)
NO_KEYWORDS = patch.multiple(ranking, CHUNK_WEIGHT=0, PAGE_WEIGHT=0)

# These change only the order of search, so they are not asked for answers.
SEARCH_ONLY: dict[str, list[Any]] = {
    "keywords": [NO_VECTORS, NO_GRAPH],
    "vectors": [NO_KEYWORDS, NO_RERANKER, NO_GRAPH],
    "fused": [NO_RERANKER, NO_GRAPH],
    "fused-no-page-score": [NO_RERANKER, NO_GRAPH, patch.object(ranking, "PAGE_WEIGHT", 0)],
    "no-graph": [NO_GRAPH],
}
ANSWERING: dict[str, list[Any]] = {
    "whole": [],
    "no-typos": [patch.object(query, "_corrected", lambda word, *_: word)],
    "no-acronyms": [patch.object(query, "_synonyms", lambda *_: [])],
    "no-models": [NO_VECTORS],
}


async def main() -> None:
    variants = SEARCH_ONLY | ANSWERING
    arguments = parser(__doc__)
    arguments.add_argument("--only", nargs="+", choices=variants, default=list(variants))
    options = arguments.parse_args()
    models = RememberingModels(options.work)
    for source in options.sets:
        question_set = QuestionSet(source, options.work.absolute() / source.name)
        cases = question_set.cases(options.sample)
        searchable = [case for case in cases if case.searchable]
        rows = []
        async with indexed(question_set, models) as services:
            for name in options.only:
                with ExitStack() as patches:
                    for each in variants[name]:
                        patches.enter_context(each)
                    asked = searchable if name in SEARCH_ONLY else cases
                    rows.append([name, *cells(await score_product(services, asked))])
        print_table([source.name, *SHOWN], rows)
        print()


if __name__ == "__main__":
    asyncio.run(main())
