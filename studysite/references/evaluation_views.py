"""The page that measures methods against a set's references, and its downloads."""

from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.http import urlencode

from cropping.common.errors import InputError
from studysite.core.troubles import without_paths
from studysite.references import tables
from studysite.references.evaluations import Question
from studysite.references.forms import EvaluationForm
from studysite.references.views import photo_set
from studysite.results.sending import attachment
from studysite.stats.tables.table import FREE
from studysite.work.models import PENDING, Worker

_NAMES_SHOWN = 1000


def evaluate(request: HttpRequest, pk: int) -> HttpResponse:
    """A POST asks for the figures. The address that it leads to shows them, or their progress."""
    image_set, is_asking = photo_set(pk), request.method == "POST"
    form = EvaluationForm(image_set, request.POST if is_asking else request.GET or None)
    context = {"image_set": image_set, "form": form, "unavailable": form.listing.unavailable}
    if form.shapes and form.is_valid():
        question = form.question()
        if is_asking:
            question.ask()
            return redirect(f"{reverse('evaluate', args=[pk])}?{_query(question)}")
        context |= _answer(question)
    return render(request, "references/evaluate.html", context)


def _query(question: Question) -> str:
    return urlencode({"method": question.names, "aspect": question.aspect or FREE}, doseq=True)


def _answer(question: Question) -> dict[str, object]:
    """What the page can show of an evaluation: its progress, its tables, or why it has none."""
    if not (evaluation := question.find()):
        return {}
    if evaluation.state == PENDING:
        done, needed = question.progress()
        has_worker = Worker.objects.listening().exists()
        return {"is_waiting": True, "done": done, "needed": needed, "has_worker": has_worker}
    if evaluation.trouble:
        return {"trouble": without_paths(evaluation.trouble)}
    if not (summary := question.summary_of(evaluation)):
        return {"is_outdated": True}
    return {
        "summary": summary,
        "tables": tables.tables(summary).values(),
        "left_out": list(summary.left_out.items())[:_NAMES_SHOWN],
        "query": _query(question),
    }


def download(request: HttpRequest, pk: int, kind: str) -> HttpResponseBase:
    name = f"evaluation.{kind}"
    if name not in (tables.CSV_FILE, tables.LATEX_FILE):
        raise Http404
    form = EvaluationForm(photo_set(pk), request.GET)
    if form.is_valid():
        question = form.question()
        if (evaluation := question.find()) and (summary := question.summary_of(evaluation)):
            return attachment(name, [tables.evaluation_files(summary)[name]])
    raise InputError("these figures are not ready, or no longer hold; evaluate the methods again")
