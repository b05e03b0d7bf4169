import asyncio

from seecite import Source
from tests.answers import passage_of
from tests.conftest import EXAMPLES

NOTES = EXAMPLES / "corpus" / "notes.md"


def test_langchain_gets_the_hits_with_their_places(report):
    from seecite.integrations.langchain import SeeciteRetriever

    retriever = SeeciteRetriever(library=report, k=2)
    documents = retriever.invoke("punctures")
    assert [each.page_content for each in documents] == [hit.text for hit in report.search("punctures", 2)]
    assert (documents[0].metadata["source"], documents[0].metadata["page"]) == ("annual-report.pdf, page 2", 2)
    chain = SeeciteRetriever(library=report, search_kwargs={"within": NOTES}) | (
        lambda found: found[0].metadata["path"]
    )
    assert asyncio.run(chain.ainvoke("station")) == str(NOTES)


def test_llamaindex_gets_the_hits_with_their_places(report):
    from seecite.integrations.llamaindex import SeeciteRetriever

    nodes = SeeciteRetriever(report, k=2).retrieve("punctures")
    assert [(node.text, node.score) for node in nodes] == [
        (hit.text, hit.score) for hit in report.search("punctures", 2)
    ]
    assert nodes[0].metadata["page"] == 2
    assert asyncio.run(SeeciteRetriever(report, within=NOTES).aretrieve("station"))[0].metadata["path"] == str(NOTES)


def test_both_can_ask_and_are_told_the_outcome(report):
    from seecite.integrations.langchain import SeeciteTool
    from seecite.integrations.llamaindex import SeeciteQueryEngine

    passage = passage_of("Plug it in.", Source(str(NOTES), lines=(1, 2)), caveats=["One was skipped."])
    report.ask = lambda question: passage
    call = {"type": "tool_call", "id": "1", "name": "ask_files", "args": {"question": "How?"}}
    message, response = SeeciteTool(library=report).invoke(call), SeeciteQueryEngine(library=report).query("How?")
    assert message.artifact is passage and message.content == str(response)
    assert "No direct answer" in message.content and "One was skipped." in message.content
    assert (response.metadata["outcome"], response.source_nodes[0].text) == ("passage", "Plug it in.")
