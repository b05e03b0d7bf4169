from seecite import Library
from tests.doubles import ScriptedModel


def test_a_users_file_replaces_either_profiles_and_can_include_the_built_in_ones(report, tmp_path):
    (tmp_path / "direct.txt").write_text('For {{ profile }}. {% include "question.txt" %}')
    library = Library(report.location, prompts=tmp_path)
    for profile in ("guided", "free"):
        model = ScriptedModel("120", profile=profile)
        library.ask("How many bikes?", strategy="text", model=model)
        assert model.requests[0].text == f"For {profile}. Question: How many bikes?"
