"""Where a study stands, in the words that pages, reports and commands all use."""

from arrayscore.tissue.export.cards import is_unsettled
from arrayscore.tissue.results.cohort import Results


def counted(count: int, noun: str) -> str:
    """Return "1 spot" or "2 spots"."""
    return f"1 {noun}" if count == 1 else f"{count} {noun}s"


def spots_and_patients(spots: int, patients: int) -> str:
    """Name those who need a pathologist, as in "12 spots and 4 patients"."""
    if not patients:
        return counted(spots, "spot")
    if not spots:
        return counted(patients, "patient")
    return f"{counted(spots, 'spot')} and {counted(patients, 'patient')}"


def need_a_pathologist(spots: int, patients: int) -> str:
    """Return the sentence that gives the one count."""
    if not spots and not patients:
        return "No spot needs a pathologist."
    verb = "needs" if spots + patients == 1 else "need"
    return f"{spots_and_patients(spots, patients)} {verb} a pathologist."


def standing(results: Results) -> list[str]:
    """Return the sentences that say what is left to do, the count of who waits first."""
    waiting = results.waiting()
    sentences = [need_a_pathologist(waiting.spots, len(waiting.patients))]
    if waiting.unanalysed:
        verb = "is" if waiting.unanalysed == 1 else "are"
        sentences.append(f"{counted(waiting.unanalysed, 'spot')} {verb} not scored yet.")
    if not results.patients:
        sentences.append("No map has said whose the spots are.")
    if waiting.beyond_review and not any(slide.fit.problem for slide in results.slides.values()):
        sentences.append(
            f"Review cannot settle {len(waiting.beyond_review)} of those patients, for whom no "
            "spot is left to look at."
        )
    if unsettled := sum(map(is_unsettled, results.slides.values())):
        sentences.append(f"The map of {counted(unsettled, 'slide')} must be confirmed first.")
    return sentences
