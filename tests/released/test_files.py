"""The command opens the files in files/, and gets the answers that version 0.1.0 got."""

import json
import shutil

from running import ROOT, CommandTest


def leaves(value, path=""):
    if not isinstance(value, dict):
        return {path: value}
    return {name: leaf for key in value for name, leaf in leaves(value[key], f"{path}.{key}").items()}


class ReleasedFiles(CommandTest):
    def setUp(self):
        super().setUp()
        shutil.copytree(ROOT / "tests/released/files", self.folder, dirs_exist_ok=True)

    def names(self, pattern, count):
        names = sorted(file.name for file in self.folder.glob(pattern))
        self.assertEqual(len(names), count)
        return names

    def assert_keeps(self, found, name):
        """Every key of the stored file is reported back with its value. There may be new keys."""
        stored, found = leaves(json.loads((self.folder / name).read_text())), leaves(found)
        self.assertEqual({key: found.get(key) for key in stored}, stored)

    def test_configurations(self):
        for name in self.names("config-*.json", 15):
            with self.subTest(name):
                self.assert_keeps(self.json("solve", "stencil:5:20", "--config", name)["config"], name)

    def test_flat_and_ginkgo_configurations(self):
        run = self.json("solve", "stencil:5:8", "--config", "flat.conf")
        self.assertEqual((run["method"], run["config"]["method"]["restart"]), ("gmres + jacobi", 20))
        self.assertEqual((run["config"]["tolerance"], run["config"]["max_iterations"]), (1e-10, 150))

    def test_cases_keep_their_names_in_every_encoding(self):
        for name in self.names("case-*.json", 4):
            with self.subTest(name):
                run = self.json("simulate", name)
                self.assertAlmostEqual(run["probes"]["Meßpunkt"], 1.5)
                self.assertAlmostEqual(run["integrals"]["heat"], 1)
                self.assertEqual(set(run["boundary_flux"]), {"entrée", "Auslaß"})

    def test_checkpoint(self):
        run = self.json(
            "sample", "study.json", "--samples", 100, "--checkpoint", "study.checkpoint", "--resume"
        )
        self.assertEqual(run["levels"][0]["samples"], 100)
        # These came from an unbroken run with the checkpoint's seed, which is not the default.
        self.assertAlmostEqual(run["quantities"]["middle"]["mean"], 0.79930082, 6)
        self.assertAlmostEqual(run["quantities"]["middle"]["variance"], 0.03965070, 6)

    def test_machine_files(self):
        self.assert_keeps(
            self.json("bench", "scaling", "--machine", "cluster.json")["machine"], "cluster.json"
        )
        self.assert_keeps(
            self.json("wafer", "spmv", "stencil:5:8", "--machine", "wafer.json")["machine"], "wafer.json"
        )
