"""Which key would settle a spot that is still in the queue."""

from arrayscore.app import worklist
from arrayscore.tissue.results.cohort import Results
from arrayscore.tissue.results.spots import SpotResult
from arrayscore.tissue.score.reasons import MISPLACED, Why, has_any

# What would clear a spot that is still in the queue, by its reasons.
_HINTS = {
    "press M, and confirm its place or how the map lies": (
        Why.UNLIKE_ITS_BLOCK,
        Why.NOT_SHOWN_TO_MATCH,
    ),
    "press M, and confirm or correct its place": MISPLACED,
    "press M, and say whose it is": (Why.NOT_IN_MAP, Why.CORE_WITHOUT_PATIENT),
    "give its score, or press X": (Why.NO_SCORE_GIVEN, Why.STATUS_OPEN),
    "type the scores again": (Why.SCORES_CONTRADICT,),
    "give the right ISH result, or clear it": (Why.ISH_DISPUTED,),
    "give its score again, or correct the ISH result": (Why.ISH_UNEXPECTED,),
    "press T if it is tumour, or its class again if not": (Why.SCORE_WITHOUT_EPITHELIUM,),
}


def hint(results: Results, result: SpotResult) -> str | None:
    """Say which key would clear a spot that is still in the queue."""
    if worklist.priority(results, result) is None:
        return None
    for text, reasons in _HINTS.items():
        if has_any(result.answer.reasons, *reasons):
            return text
    if not result.answer.refer and result.verdict.has_scores:
        return "press T if it is tumour, or N if it is benign"
    return "give it a class or a score"
