import subprocess
import sys


def test_the_store_leaves_lance_s_remote_client_until_it_is_asked_for():
    code = """
import sys, seecite.index.storage.table
print("lance_namespace_urllib3_client.api" in sys.modules)
from lance_namespace_urllib3_client import ApiClient
print(ApiClient.__name__)
"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == ["False", "ApiClient"]
