"""Having the model answer from the evidence record alone, and checking what it writes."""

from functools import partial

from seecite.agent.answer import UNSUPPORTED, Conclusion, overview
from seecite.agent.episode import Episode
from seecite.agent.grounding.verification import Draft, fault_in, sources_of, verified, worked_out
from seecite.agent.memory.graph import views_in
from seecite.agent.profiles.free.replies import Claim, Overview, Verification
from seecite.agent.prompting.caller import Steps
from seecite.models.formats import Schema


def write_answer(episode: Episode) -> Steps[Conclusion]:
    state, views = episode.state, views_in(episode.memory.recall())
    draft = yield from episode.model.call(
        "answer", "answer", Schema(Draft), views, review=partial(fault_in, state), record=state.trace.evidence
    )
    if fault_in(state, draft):
        return Conclusion(draft.answer, objection=UNSUPPORTED)
    conclusion = worked_out(state, draft)
    return conclusion if conclusion.objection else (yield from verified(episode.model, conclusion))


def write_overview(episode: Episode) -> Steps[Conclusion]:
    """A long answer to a broad question, in which each claim stands or falls by its own evidence."""
    state, model, views = episode.state, episode.model, views_in(episode.memory.recall())

    def first_fault(written: Overview) -> str | None:
        return next(filter(None, (fault_in(state, _draft(c)) for c in written.claims + written.disagreements)), None)

    written = yield from model.call(
        "answer", "overview", Schema(Overview), views, review=first_fault, record=state.trace.evidence
    )
    drafts = dict(enumerate(map(_draft, written.claims + written.disagreements), 1))
    sound = {number: worked_out(state, draft) for number, draft in drafts.items() if not fault_in(state, draft)}
    sound = {number: claim for number, claim in sound.items() if claim.objection is None}
    if evidence := list(dict.fromkeys(entry for claim in sound.values() for entry in claim.evidence)):
        views = sources_of(state, episode.limits, evidence)
        checked = yield from model.call("verify", "doubt", Schema(Verification), views, record=evidence, claims=sound)
        sound = {number: claim for number, claim in sound.items() if number not in checked.unsupported}
    if dropped := len(drafts) - len(sound):
        state.notice("claim", f"Left out claims that the sources do not support: {dropped}.")
        if not sound:
            return Conclusion(" ".join(draft.answer for draft in drafts.values()), objection=UNSUPPORTED)
    claims = [claim for number, claim in sound.items() if number <= len(written.claims)]
    return overview(claims, list(sound.values())[len(claims) :])


def _draft(claim: Claim) -> Draft:
    return Draft(evidence=claim.evidence, calculation=claim.calculation, answer=claim.statement)
