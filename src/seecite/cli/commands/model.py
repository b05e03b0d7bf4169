"""The command that tries a model, and makes it the one to answer with."""

import os
from collections.abc import Mapping
from typing import Annotated

from typer import Argument, Exit, Option

from seecite.cli.options import Adapter, BaseUrl, Json, Profile
from seecite.cli.terminal import messages, plain, print_json, results
from seecite.core.errors import UsageError

_CHOICE = ("model", "base_url", "adapter", "profile")
_STYLES = {"ok": "green", "warning": "yellow", "failed": "red"}


def model(
    name: Annotated[
        str | None, Argument(description="A Hugging Face name, a folder, a GGUF file, or a model on the server.")
    ] = None,
    base_url: BaseUrl = None,
    adapter: Adapter = None,
    profile: Profile = None,
    save: Annotated[bool, Option("--save/--no-save", description="Keep the choice, if no check fails.")] = True,
    reset: Annotated[bool, Option("--reset", description="Go back to the default model.")] = False,
    json: Json = False,
) -> None:
    """Try a model or server on made-up material, and save it as your choice. With no name, try the current one."""
    from seecite.core.settings import Settings
    from seecite.models.choose import load_model
    from seecite.models.trial import Trial

    choice = dict(
        zip(_CHOICE, (name if base_url else _anchored(name), base_url, _anchored(adapter), profile), strict=True)
    )
    is_new = bool(name or base_url or adapter)
    if reset:
        if any(choice.values()):
            raise UsageError("--reset takes no model. Leave out one or the other.")
        _save(choice)
        return
    # A new choice stands alone: a model that is named here is not looked for on the server that was saved.
    changes = choice if is_new else {"profile": profile} if profile else {}
    settings = Settings.load().model_copy(update=changes)
    chosen = load_model(settings)
    trial = Trial(chosen, settings.profile or chosen.profile)
    if not json:
        place = "on the server" if settings.base_url else "on this machine"
        results.print(plain(f"{chosen.name}, {place}, with the {trial.profile} profile", "bold"))
    findings = []
    for finding in trial.findings():
        findings.append(finding)
        if not json:
            state = plain(f"{finding.state:<8}", _STYLES[finding.state])
            results.print(plain(f"  {finding.check:<9}"), state, plain(finding.detail))
    works = all(finding.state != "failed" for finding in findings)
    is_saved = bool(works and save and changes)
    if is_saved:
        _save(changes)
    elif save and changes:
        messages.print("The choice was not saved.")
    if json:
        print_json({"model": chosen.name, "profile": trial.profile, "findings": findings, "saved": is_saved})
    raise Exit(0 if works else 1)


def _anchored(name: str | None) -> str | None:
    """A path as one that holds from any folder, and any other name as it is."""
    from seecite.core.paths import absolute

    return str(absolute(name)) if name and absolute(name).exists() else name


def _save(changes: Mapping[str, str | None]) -> None:
    from seecite.core.settings import save_settings, settings_file

    save_settings(changes)
    messages.print(plain(f"Saved in {settings_file()}."))
    if overriding := [variable for key in changes if os.environ.get(variable := f"SEECITE_{key.upper()}")]:
        messages.print(plain(f"Unset {' and '.join(overriding)}, or that will be used instead.", "yellow"))
