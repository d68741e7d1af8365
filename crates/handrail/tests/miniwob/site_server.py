"""Serves MiniWoB++'s pages on loopback. It starts each episode, and hears the page's own verdict."""

import json
import queue
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

# Every page asks where to go next. A task also starts its episode, and reports its instruction and its reward.
FOLLOW = "<script>fetch('/next').then((reply) => reply.text()).then((url) => location.replace(url));</script>"
EPISODE = """<script>
addEventListener('load', () => setTimeout(() => {
  const report = (event) => fetch('/report', {method: 'POST', body: JSON.stringify({seed, ...event})});
  const seed = location.search.slice(1);
  const endEpisode = core.endEpisode;
  core.endEpisode = (reward, ...rest) => {
    if (core.EP_TIMER !== null) report({reward});
    endEpisode(reward, ...rest);
  };
  core.EPISODE_MAX_TIME = 600000;
  Math.seedrandom(seed);
  core.startEpisodeReal();
  report({instruction: document.getElementById('query').textContent.replace(/\\s+/g, ' ').trim()});
}));
</script>"""


class Handler(SimpleHTTPRequestHandler):
    def do_GET(self):
        path = self.path.split("?")[0]
        if path == "/next":
            self.reply(self.server.next_pages.get())
        elif path == "/":
            self.reply(FOLLOW)
        elif path.startswith("/miniwob/") and path.endswith(".html"):
            self.reply(Path(self.translate_path(path)).read_text(encoding="utf-8") + EPISODE + FOLLOW)
        else:
            super().do_GET()

    def do_POST(self):
        self.server.reports.put(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        self.reply("")

    def reply(self, text):
        body = text.encode()
        self.send_response(200)
        self.send_header("Content-Type", "text/html; charset=utf-8")
        self.send_header("Content-Length", str(len(body)))
        self.send_header("Cache-Control", "no-store")
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *arguments):
        pass


class Site(ThreadingHTTPServer):
    """The site of one browser."""

    def __init__(self, folder):
        super().__init__(("127.0.0.1", 0), partial(Handler, directory=folder))
        self.next_pages = queue.Queue()
        self.reports = queue.Queue()
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def start_episode(self, task, seed):
        """Sends the browser to a task, and returns the instruction."""
        self.next_pages.put(f"/miniwob/{task}.html?{seed}")
        return self.wait_for(seed, "instruction", 60)

    def wait_for(self, seed, kind, seconds):
        while True:
            report = self.reports.get(timeout=seconds)
            if report["seed"] == str(seed) and kind in report:
                return report[kind]
