import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from gapfit.datasets import download as module
from gapfit.datasets.builtin import SHIPPED
from gapfit.datasets.download import DIGESTS, download
from gapfit.datasets.load import load
from gapfit.support.errors import InputError
from gapfit.tables.settings import DataSettings


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        _, behaviour, name = self.path.split("/")
        self.server.requests += 1
        content = (SHIPPED / name).read_bytes().replace(b"\n", b" \n")
        if behaviour == "stalls":
            self.server.is_over.wait()
        elif behaviour == "absent":
            self.send_error(404)
        elif behaviour != "hangs-up":
            self.send_response(200)
            self.end_headers()
            self.wfile.write(content[:-9] if behaviour == "changed" else content)

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("GAPFIT_OFFLINE", "0")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.url, server.requests = f"http://127.0.0.1:{server.server_port}", 0
        server.is_over = threading.Event()
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.is_over.set()
        server.shutdown()


def holds_the_shipped_bytes(folder):
    files = {path.name: path.read_bytes() for path in folder.iterdir()}
    return files == {name: (SHIPPED / name).read_bytes() for name in DIGESTS}


def test_a_download_leaves_the_same_bytes_as_the_shipped_copy(server, tmp_path):
    assert download("horse_colic", tmp_path, f"{server.url}/works").startswith("Downloaded")
    assert holds_the_shipped_bytes(tmp_path)
    assert load(DataSettings(), downloads=tmp_path).digest == load(DataSettings()).digest


@pytest.mark.parametrize(
    ("behaviour", "cause"),
    [("absent", "404"), ("changed", "digest"), ("hangs-up", "closed"), ("stalls", "timed out")],
)
def test_a_failure_is_one_line(server, tmp_path, monkeypatch, behaviour, cause):
    monkeypatch.setattr(module, "TIMEOUT_SECONDS", 0.1 if behaviour == "stalls" else 10)
    line = download("horse_colic_book", tmp_path, f"{server.url}/{behaviour}")
    assert "shipped copy" in line and cause in line and "\n" not in line
    assert holds_the_shipped_bytes(tmp_path)


def test_offline_and_other_sources_ask_for_nothing(server, tmp_path, monkeypatch):
    assert download("iris", tmp_path, f"{server.url}/works") == ""
    monkeypatch.setenv("GAPFIT_OFFLINE", "1")
    assert "GAPFIT_OFFLINE" in download("horse_colic", tmp_path, f"{server.url}/works")
    assert server.requests == 0
    assert holds_the_shipped_bytes(tmp_path)


def test_a_changed_download_is_refused(tmp_path):
    (tmp_path / "horse-colic.data").write_text("1 2 3\n")
    with pytest.raises(InputError, match="not the published file"):
        load(DataSettings(), downloads=tmp_path)
