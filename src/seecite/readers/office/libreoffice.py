"""Slides as they look, drawn by LibreOffice where it is installed."""

import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import psutil
from PIL.Image import Image

from seecite.core.source import WHOLE
from seecite.readers.options import Options
from seecite.readers.pages import pdf

_PLACES = [
    "soffice",
    "/Applications/LibreOffice.app/Contents/MacOS/soffice",
    r"C:\Program Files\LibreOffice\program\soffice.exe",
]
_EVERY_SLIDE = 'pdf:impress_pdf_Export:{"ExportHiddenSlides":{"type":"boolean","value":"true"}}'
_EDGE = 1400
_PATIENCE = 150
# A deck may link to pictures on the web or elsewhere on the disk. Drawing it must fetch neither, and run no macro.
_SETTINGS = """<?xml version="1.0"?><oor:items xmlns:oor="http://openoffice.org/2001/registry">
<item oor:path="/org.openoffice.Office.Common/Security/Scripting">
<prop oor:name="DisableMacrosExecution" oor:op="fuse"><value>true</value></prop>
<prop oor:name="BlockUntrustedRefererLinks" oor:op="fuse"><value>true</value></prop></item></oor:items>"""


def slide_pictures(path: Path, slides: int) -> Iterator[Image]:
    """One for each slide, or none: a drawing that has lost a slide would be cited at the wrong place."""
    if not (program := next(filter(None, map(shutil.which, _PLACES)), None)):
        return
    with tempfile.TemporaryDirectory(prefix="seecite-") as name:
        # A profile of its own, or it would hand the work to a LibreOffice that the user has open.
        folder = Path(name)
        (folder / "user").mkdir()
        (folder / "user" / "registrymodifications.xcu").write_text(_SETTINGS)
        command = [program, f"-env:UserInstallation={folder.as_uri()}", "--headless", "--convert-to", _EVERY_SLIDE]
        with psutil.Popen([*command, "--outdir", name, path], stdin=subprocess.DEVNULL) as process:
            with suppress(psutil.TimeoutExpired):
                process.wait(_PATIENCE)
            with suppress(psutil.NoSuchProcess):
                for running in [*process.children(recursive=True), process]:
                    running.kill()
        drawn = folder / f"{path.stem}.pdf"
        if drawn.exists() and pdf.count_pages(drawn, Options()) == slides:
            yield from (pdf.render(drawn, page, WHOLE, _EDGE) for page in range(1, slides + 1))
