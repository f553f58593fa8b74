"""The timeline of --trace."""

import json
from collections import Counter, defaultdict

from running import ITERATIVE, SMALL, CommandTest, needs_mpi


class Trace(CommandTest):
    def lanes(self, *words, **options):
        """The result, and the events of each (rank, lane), which must nest."""
        result = self.json(*words, "--trace", "t.json", **options)
        trace = json.loads((self.folder / "t.json").read_text())
        self.assertEqual((trace["otherData"]["version"], trace["otherData"]["dropped_events"]), (1, 0))
        events = trace["traceEvents"]
        ranks = {e["pid"]: e["args"]["name"] for e in events if e["name"] == "process_name"}
        names = {e["tid"]: (ranks[e["pid"]], e["args"]["name"]) for e in events if e["name"] == "thread_name"}
        lanes, open_ends = defaultdict(Counter), defaultdict(list)
        for event in (e for e in events if e["ph"] == "X"):
            begin = round(1000 * event["ts"])
            end = begin + round(1000 * event["dur"])
            ends = open_ends[event["tid"]] = [other for other in open_ends[event["tid"]] if other > begin]
            self.assertTrue(0 <= begin <= end <= min(ends, default=end), event)
            ends.append(end)
            lanes[names[event["tid"]]][event["name"]] += 1
        return result, lanes

    def test_phases_and_kernels_have_their_lanes_and_the_answer_is_the_same(self):
        words = "solve", "stencil:5:60", "--set", "preconditioner=multigrid", "--threads", 1
        result, lanes = self.lanes(*words)
        self.assertEqual(set(lanes), {("rank 0", "host"), ("rank 0", "stream")})
        self.assert_holds(lanes["rank 0", "host"], "read the matrix", "set up", "iterate", "multigrid level")
        self.assertIn("Fill<double>", lanes["rank 0", "stream"])
        self.assertEqual(result["residual"], self.json(*words)["residual"])

    def test_a_device_is_said_to_show_launches(self):
        _, lanes = self.lanes("solve", "stencil:5:6", *ITERATIVE, "--backend", "emulated")
        self.assertIn("copy from host", lanes["rank 0", "device stream, as launched"])
        self.assertIn("wait for the stream", lanes["rank 0", "host"])

    @needs_mpi
    def test_each_rank_shows_its_messages(self):
        method = "--set", "method=pipelined_cg", "--set", "preconditioner=jacobi"
        result, lanes = self.lanes("solve", "stencil:5:30", *method, "--threads", 1, ranks=3)
        for rank in ("rank 0", "rank 1", "rank 2"):
            messages = sum(
                (lanes[key] for key in lanes if key[0] == rank and "messages" in key[1]), Counter()
            )
            self.assertGreaterEqual(messages["halo exchange"], result["iterations"])
            self.assertGreaterEqual(messages["all-reduce"], result["iterations"])
            self.assertIn("wait for messages", lanes[rank, "host"])

    def test_a_path_that_will_not_do_is_refused_first(self):
        self.put("a.mtx", SMALL)
        self.put("c.json", "{}")
        self.assert_refused(["solve", "absent.mtx", "--trace", "no/t.json"], "no/t.json", status=3)
        self.assert_refused(["solve", "a.mtx", "--trace", "a.mtx"], "must end in .json")
        self.assert_refused(["solve", "a.mtx", "--config=c.json", "--trace", "./c.json"], "something else")
        self.assert_refused(["simulate", "c.json", "--trace=c.json"], "something else")
        self.assertEqual((self.folder / "c.json").read_text(), "{}")
