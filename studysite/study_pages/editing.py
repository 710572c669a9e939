"""The form that makes a study, or changes a draft."""

from typing import Any

from django.http import HttpResponse
from django.shortcuts import render

from cropping.common.errors import InputError
from studysite.accounts.access import SignedIn
from studysite.accounts.actions import Done, once
from studysite.planning.asking import ask
from studysite.planning.forms import PlanForm
from studysite.studies import drafts, lifecycle, study_files
from studysite.studies.access import own_study
from studysite.studies.browser_form import BrowserForm
from studysite.studies.cloning import clone_settings, free_slug
from studysite.studies.goals import BEST, GOALS, Goal
from studysite.studies.models import Study


def edit(request: SignedIn, slug: str | None = None) -> HttpResponse:
    """Shows the form of a new study or a draft, and plans, saves or changes its goal."""
    study = own_study(request, slug) if slug else Study(owner=request.user)
    if slug:
        lifecycle.check_is_draft(study)
    initial = {} if slug or request.POST else _starting_point(request)
    uploads = None if request.POST.get("plan") == "alone" else request.FILES or None
    form = BrowserForm(
        request.POST or None, uploads, instance=study, initial=initial, user=request.user
    )
    planner = PlanForm(request.POST or None, user=request.user)
    others = [name for name in study_files.presets() if name not in GOALS]
    context = {"form": form, "planner": planner, "goals": GOALS.values(), "presets": others}
    if goal := GOALS.get(request.POST.get("new_goal", "")):
        return render(request, "studies/edit.html", context | _with_goal(request, form, goal))
    if "plan" not in request.POST:
        return _save_if_valid(request, form, context)
    template = "studies/plan.html" if request.POST["plan"] == "alone" else "studies/edit.html"
    return render(request, template, context | _plan(form, planner))


def _with_goal(request: SignedIn, form: BrowserForm, goal: Goal) -> dict[str, Any]:
    """The study's form and the planner's, afresh, with what was sent that still holds."""
    planned = request.POST.dict()
    if goal.task != form.chosen_goal.task:
        planned |= {"gap": "", "pilot": ""}  # each task has its own units and pilots
    return {
        "form": BrowserForm(
            instance=form.instance, initial=form.values_for(goal), user=request.user
        ),
        "planner": PlanForm(initial=planned, user=request.user),
    }


@once
def _save_if_valid(request: SignedIn, form: BrowserForm, context: dict[str, Any]) -> HttpResponse:
    if form.is_valid():
        form.check_detector()  # only now, because the planner needs none
    if not form.is_valid():
        return render(request, "studies/edit.html", context)
    study = form.save_draft()
    drafts.prepare_if_small(study)
    return Done(request, "The draft was saved.", "study", study.slug)


def _plan(form: BrowserForm, planner: PlanForm) -> dict[str, Any]:
    """The planner's panel: the request, answered or not, and what is wrong with the design."""
    try:
        question = planner.question(form)
    except InputError as error:
        return {"plan_problem": str(error)}
    plan = ask(planner.identity, question)
    return {"plan": plan, "plan_problem": plan.refusal}


def _starting_point(request: SignedIn) -> dict[str, Any]:
    """A new form's values: those of the study to clone, or of a preset."""
    if slug := request.GET.get("clone"):
        original = own_study(request, slug)
        return study_files.form_values(clone_settings(original)) | {"clone_of": original.pk}
    preset = study_files.preset_settings(request.GET.get("preset", BEST.preset))
    return study_files.form_values(preset | {"slug": free_slug(preset["slug"])})
