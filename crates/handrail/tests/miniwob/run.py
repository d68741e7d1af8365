"""Runs the solvers on MiniWoB++, in both browsers. The page's own reward is the judge."""

import argparse
import os
import queue
import random
import statistics
import subprocess
import sys
import tempfile
import time
import traceback
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from agent import Agent
from site_server import Site
from solvers import SOLVERS
from unsolved import UNSOLVED, UNSOLVED_IN

BROWSERS = ["chromium", "firefox-esr"]
# How many tasks must pass at every seed, in each browser.
GOAL = 100
# A task gives 1 for a full solution, and less for a part of one. Some add that up from fractions.
FULL_REWARD = 0.999


def run_episode(agent, site, task, seed):
    """Returns the size of the first tree, and why the episode failed, if it did."""
    agent.look()
    last_page = agent.page
    agent.instruction = site.start_episode(task, seed)
    give_up_at = time.monotonic() + 60
    while time.monotonic() < give_up_at:
        agent.transcript.clear()
        lines = agent.look()
        if agent.page != last_page and "Time left" in agent.tree and '"START"' not in agent.tree:
            break
    size = len(agent.tree.encode())
    try:
        SOLVERS[task](agent, lines)
        reward = site.wait_for(seed, "reward", 5)
    except queue.Empty:
        return size, "the episode did not end"
    except Exception:
        return size, traceback.format_exc(limit=-3)
    return size, None if reward >= FULL_REWARD else f"the reward was {reward}"


def work(options, home, browser, episodes):
    """Runs episodes from a queue on one desktop, and returns each one's task, size and failure."""
    site = Site(options.pages)
    command = [options.handrail, "mcp", "--allow-port", str(site.server_port)]
    agent = Agent(command, home, f"{browser} http://localhost:{site.server_port}/")
    results = []
    for task, seed in iter(episodes.get, None):
        size, failure = run_episode(agent, site, task, seed)
        results.append((task, size, failure))
        if failure:
            log = options.logs / f"{task}-{browser}-{seed}.txt"
            log.write_text("\n".join([agent.instruction, *agent.transcript, failure]), encoding="utf-8")
            print(f"{log}: {failure.strip().splitlines()[-1]}", flush=True)
    agent.close()
    return results


def run_browsers(options, tasks):
    """Returns the results of each browser."""
    seeds = random.Random(options.seed)
    episodes = [(task, seeds.randrange(10**6)) for _ in range(options.seeds) for task in tasks]
    with tempfile.TemporaryDirectory() as state, ThreadPoolExecutor(len(BROWSERS) * options.jobs) as pool:
        home = os.environ | {"HANDRAIL_HOME": state}
        service = subprocess.Popen([options.handrail, "serve"], env=home, stderr=subprocess.PIPE)
        try:
            service.stderr.readline()
            workers = {}
            for browser in options.browsers:
                waiting = queue.Queue()
                for task, seed in episodes:
                    if task not in UNSOLVED_IN[browser]:
                        waiting.put((task, seed))
                for _ in range(options.jobs):
                    waiting.put(None)
                workers[browser] = [pool.submit(work, options, home, browser, waiting) for _ in range(options.jobs)]
            return {name: [result for job in jobs for result in job.result()] for name, jobs in workers.items()}
        finally:
            service.terminate()
            service.communicate()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("handrail", help="the binary")
    parser.add_argument("pages", type=Path, help="the html folder of the miniwob package")
    parser.add_argument("tasks", nargs="*", help="the tasks to run, all of which must then pass")
    parser.add_argument("--seeds", type=int, default=10, help="episodes of each task in each browser")
    parser.add_argument("--seed", type=int, default=random.randrange(10**6), help="the seed of their seeds")
    parser.add_argument("--jobs", type=int, default=2, help="desktops for each browser")
    parser.add_argument("--browsers", nargs="+", default=BROWSERS)
    parser.add_argument("--logs", type=Path, default=Path("target/miniwob-logs"), help="for failed episodes")
    options = parser.parse_intermixed_args()
    installed = {page.stem for page in options.pages.glob("miniwob/*.html")}
    unlisted = installed ^ (SOLVERS.keys() | UNSOLVED.keys())
    assert not unlisted, f"each task has a solver or is listed as unsolved, but not {unlisted}"
    options.logs.mkdir(parents=True, exist_ok=True)
    print(f"Seed {options.seed}", flush=True)

    is_enough = True
    for browser, results in run_browsers(options, options.tasks or sorted(SOLVERS)).items():
        failed = {task for task, _, failure in results if failure}
        passed = {task for task, _, _ in results} - failed
        solved = sum(failure is None for _, _, failure in results)
        size = statistics.median(size for _, size, _ in results)
        print(f"{browser}: {len(passed)} of {len(installed)} tasks passed at all {options.seeds} seeds.")
        print(f"  {solved} of {len(results)} episodes. Median tree: {size:.0f} bytes. Failed: {sorted(failed)}")
        is_enough &= not failed if options.tasks else len(passed) >= GOAL
    sys.exit(not is_enough)


if __name__ == "__main__":
    main()
