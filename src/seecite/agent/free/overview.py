"""A long answer to a broad question, in which each claim stands or falls by its own evidence."""

from seecite.agent.answer import UNSUPPORTED, Conclusion, overview
from seecite.agent.free.reasoning import fault_in, sources_of, worked_out
from seecite.agent.inquiry import Inquiry, Steps
from seecite.agent.memory import recall, views_in
from seecite.agent.replies import Claim, Doubts, Draft, Overview
from seecite.agent.trace import Notice
from seecite.models.formats import Schema


def survey(inquiry: Inquiry) -> Steps[Conclusion]:
    def first_fault(written: Overview) -> str | None:
        return next(filter(None, (fault_in(inquiry, _draft(c)) for c in written.claims + written.disagreements)), None)

    written = yield from inquiry.call(
        "answer",
        "overview",
        Schema(Overview),
        views_in(recall(inquiry)),
        review=first_fault,
        record=inquiry.trace.evidence,
    )
    drafts = dict(enumerate(map(_draft, written.claims + written.disagreements), 1))
    sound = {number: worked_out(inquiry, draft) for number, draft in drafts.items() if not fault_in(inquiry, draft)}
    sound = {number: claim for number, claim in sound.items() if claim.objection is None}
    if evidence := list(dict.fromkeys(entry for claim in sound.values() for entry in claim.evidence)):
        views = sources_of(inquiry, evidence)
        doubts = yield from inquiry.call("verify", "doubt", Schema(Doubts), views, record=evidence, claims=sound)
        sound = {number: claim for number, claim in sound.items() if number not in doubts.unsupported}
    if dropped := len(drafts) - len(sound):
        inquiry.notice(Notice("claim", f"Left out claims that the sources do not support: {dropped}."))
        if not sound:
            return Conclusion(" ".join(draft.answer for draft in drafts.values()), objection=UNSUPPORTED)
    claims = [claim for number, claim in sound.items() if number <= len(written.claims)]
    return overview(claims, list(sound.values())[len(claims) :])


def _draft(claim: Claim) -> Draft:
    return Draft(evidence=claim.evidence, calculation=claim.calculation, answer=claim.statement)
