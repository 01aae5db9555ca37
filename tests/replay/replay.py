"""Reads WARC files with the tools that archivists use.

replay.py records FILE...   checks the digests with warcio, and prints each record as a line of JSON
replay.py page URL FILE...  prints the newest capture of a page, as pywb replays it
"""

import json
import os
import sys
import tempfile
from contextlib import redirect_stdout
from pathlib import Path

from warcio.archiveiterator import ArchiveIterator


def records(files: list[Path]) -> None:
    for file in files:
        with file.open("rb") as stream:
            archive = ArchiveIterator(stream, check_digests="raise")
            for record in archive:
                headers = str(record.http_headers or "")
                record.content_stream().read()
                fields = {
                    "file": file.name,
                    "offset": archive.get_record_offset(),
                    "type": record.rec_type,
                    "url": record.rec_headers["WARC-Target-URI"],
                    "digest": record.rec_headers["WARC-Payload-Digest"],
                    "headers": headers,
                }
                print(json.dumps(fields))


def page(url: str, files: list[Path]) -> None:
    with tempfile.TemporaryDirectory() as folder, redirect_stdout(sys.stderr):
        os.chdir(folder)
        from pywb.apps.frontendapp import FrontEndApp
        from pywb.manager.manager import main as manage
        from werkzeug.test import Client

        manage(["init", "test"])
        manage(["add", "test", *map(str, files)])
        answer = Client(FrontEndApp()).get(f"/test/2999mp_/{url}", follow_redirects=True)
        status, text = answer.status_code, answer.get_data(as_text=True)
    if status != 200:
        raise SystemExit(f"pywb answered {status}: {text}")
    print(text)


if __name__ == "__main__":
    if sys.argv[1] == "records":
        records([Path(file) for file in sys.argv[2:]])
    else:
        page(sys.argv[2], [Path(file).resolve() for file in sys.argv[3:]])
