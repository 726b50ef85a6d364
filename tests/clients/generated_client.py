"""`generated_client.py API KEY` uses the client that was generated in the current directory."""

import importlib
import io
import json
import sys
from pathlib import Path

sys.path.insert(0, ".")
API, KEY = sys.argv[1:]
package = importlib.import_module("carom_client")
models = importlib.import_module("carom_client.models")
client = package.AuthenticatedClient(API, KEY, raise_on_unexpected_status=True)

operations = {}
for item in json.loads(Path("openapi.json").read_text())["paths"].values():
    for operation in item.values():
        name = operation["operationId"]
        module = importlib.import_module(f"carom_client.api.{operation['tags'][0]}.{name}")
        operations[name] = module.sync_detailed

body = models.NewLink(long_url="https://example.org/", custom_alias="a", tags=["t"])
assert operations["create_link"](client=client, body=body).parsed.short_code == "a"
patch = models.LinkPatch(title="A", version=1)
assert operations["edit_link"]("a", client=client, body=patch).parsed.version == 2
assert operations["edit_link"]("a", client=client, body=patch).parsed.status == 409
assert operations["list_tags"](client=client).parsed.tags[0].links == 1
assert operations["list_events"](client=client).parsed.events[1].data.title == "A"
assert operations["read_owner"]("admin", client=client).parsed.links == 1
assert b"<svg" in operations["draw_qr_code"]("a", client=client).parsed.payload.read()
rows = importlib.import_module("carom_client.types").File(io.BytesIO(b"b\thttps://example.org/\n"))
assert operations["import_links"](client=client, body=rows).parsed.added == 1
print(len(operations))
