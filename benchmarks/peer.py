"""LlamaIndex, set up as people set it up: pypdf, chunks of 256 tokens, MiniLM and the in-memory vector store.

Run by `side_by_side.py`, in a process of its own: python peer.py FOLDER QUERIES.json
It needs: pip install llama-index-core llama-index-readers-file llama-index-embeddings-huggingface
Each time that it prints is a pair: seconds on the clock, and of the processor.
"""

import json
import sys
import time
from pathlib import Path

STARTED = time.perf_counter()


def main(folder: str, queries: str) -> None:
    from llama_index.core import SimpleDirectoryReader, VectorStoreIndex
    from llama_index.core.node_parser import SentenceSplitter
    from llama_index.embeddings.huggingface import HuggingFaceEmbedding

    index = VectorStoreIndex.from_documents(
        SimpleDirectoryReader(folder, recursive=True).load_data(),
        embed_model=HuggingFaceEmbedding("sentence-transformers/all-MiniLM-L6-v2"),
        transformations=[SentenceSplitter(chunk_size=256, chunk_overlap=20)],
    )
    indexing = [time.perf_counter() - STARTED, time.process_time()]
    retriever, searches = index.as_retriever(similarity_top_k=5), []
    for query in json.loads(Path(queries).read_text()):
        started, used = time.perf_counter(), time.process_time()
        retriever.retrieve(query)
        searches.append([time.perf_counter() - started, time.process_time() - used])
    print(json.dumps({"indexing": indexing, "searches": searches, "chunks": len(index.docstore.docs)}))


if __name__ == "__main__":
    main(*sys.argv[1:])
