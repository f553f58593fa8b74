import gzip
import io
import itertools
import resource
import tarfile
import zipfile

from running import BANNER, LINDEN, SMALL, CommandTest, needs_mpi

HALF = "row;col;value\r\n1;1;4,0\r\n2;1;-1,0\r\n2;2;4,0\r\n3;2;-1,0\r\n3;3;4,0\r\n"
# Two triangles that are not in one plane.
ROOF = (
    "$MeshFormat\n2.2 0 8\n$EndMeshFormat\n$Nodes\n4\n1 0 0 0\n2 1 0 0\n3 1 1 0\n4 0 1 7\n$EndNodes\n"
    "$Elements\n2\n1 2 0 1 2 3\n2 2 0 1 3 4\n$EndElements\n"
)


def collection(**members):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:xz") as archive:
        for name, text in members.items():
            info = tarfile.TarInfo(f"m/{name}.mtx")
            info.size = len(text)
            archive.addfile(info, io.BytesIO(text.encode()))
    return packed.getvalue()


class Reading(CommandTest):
    def test_a_doubtful_triangle_is_named_and_a_flag_settles_it(self):
        half = self.put("hälfte (2).CSV", HALF)
        self.assert_holds(self.execute(LINDEN, "info", half).stderr, "lower triangle", "--symmetry symmetric")
        b = self.put("b.txt", "b\n2\n4\n10\n")
        self.text("solve", half, "--symmetry", "symmetric", "--rhs", b, "-o", "x.mtx")
        self.assert_vector("x.mtx", [1, 2, 3])

    def test_an_archive_on_standard_input(self):
        with (self.folder / self.put("m", collection(m_b="2\n4\n10\n", m=SMALL))).open("rb") as archive:
            self.text("solve", "-", "-o", "x.mtx", stdin=archive)
        self.assert_vector("x.mtx", [1, 2, 3])

    def test_a_configuration_as_notepad_saves_it(self):
        text = '{\r\n"Method": "CG", // Größe\r\n"Tolerance": 1D-3,\r\n}'
        for encoding in ("utf-16", "utf-8-sig", "latin-1"):
            report = self.json("solve", "stencil:5:3", "--config", self.put("c.json", text.encode(encoding)))
            self.assertEqual(
                (report["config"]["method"]["type"], report["config"]["tolerance"]), ("cg", 1e-3)
            )

    def test_a_file_that_unpacks_without_end(self):
        bomb = gzip.compress(SMALL.encode()) + 100 * gzip.compress(100 * (b"%" + 99999 * b" " + b"\n"))
        self.assert_refused(["info", self.put("a.gz", bomb)], "a.gz", "256 times")

    def test_no_room_is_found_before_the_solve(self):
        def limit():
            resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

        # With no iterations x is zero, and as text it would fit.
        words = ["solve", "stencil:5:15", "--max-iterations", 0, "-o", self.put("x.mtx", "earlier")]
        self.assert_refused(words, "x.mtx", "too large", status=3, preexec_fn=limit)
        self.assert_refused(["convert", "stencil:5:15", "x.mtx"], "x.mtx", status=3, preexec_fn=limit)
        self.assertEqual([file.read_text() for file in self.folder.iterdir()], ["earlier"])


class Info(CommandTest):
    def test_tells_what_the_matrix_is_like(self):
        a = self.put("a.mtx", BANNER + "4 4 4\n1 1 1e9\n1 4 1\n2 1 1\n4 4 1\n")
        wanted = {"empty_rows": 1, "zero_diagonals": 2, "longest_row": 2, "method": "gmres + lu"}
        report = self.json("info", a)
        self.assertEqual({key: report[key] for key in wanted}, wanted)
        self.assert_holds(self.text("info", a), "0 to 2 entries", "badly scaled", "│█  ▀│\n", "│   ▄│\n")

    def test_names_the_solver_and_storage_that_are_then_used(self):
        report = self.json("info", "stencil:5:60")
        self.assertEqual(report["method"], self.json("solve", "stencil:5:60")["method"])
        self.assertIn("csr", self.json("info", "stencil:5:60", "--set", "storage.format=csr")["storage"])


class Convert(CommandTest):
    def test_a_chain_of_formats_loses_nothing(self):
        names = [self.put("a.mtx", SMALL), "a.npz", "a.csv.zst", "a.petsc.bz2", "b.mtx"]
        for source, target in itertools.pairwise(names):
            self.assertEqual(self.json("convert", source, target)["nonzeros"], 7)
        self.assertEqual((self.folder / "b.mtx").read_text(), SMALL)
        with zipfile.ZipFile(self.folder / "a.npz") as archive:
            self.assertIsNone(archive.testzip())
            self.assertTrue(archive.read("format.npy").endswith(b"\ncsr"))

    @needs_mpi
    def test_a_right_hand_side_stays_an_array(self):
        archive = self.put("m.tar.xz", collection(m=SMALL, m_b="2\n0\n10\n"))
        self.assert_holds(self.execute(LINDEN, "convert", archive, "a.npz").stderr, "--rhs-output")
        self.text("convert", archive, "a.npz", "--rhs-output", "b.npy", ranks=2)
        self.text("convert", "b.npy", "b.mtx")
        self.assert_vector("b.mtx", [2, 0, 10], within=0)

    def test_a_curved_mesh(self):
        self.assertEqual(self.json("convert", self.put("roof", ROOF), "roof.vtu")["cells"], 2)
        self.assertIn(b"\0\0\0\0\0\0\x1c\x40", (self.folder / "roof.vtu").read_bytes())

    def test_mistakes_are_named(self):
        a = self.put("a.mtx", SMALL)
        self.assert_refused(["convert", a, a], "replace the input")
        self.assert_refused(["convert", a, "a.npy"], "a.npy", ".npz")
        self.assert_refused(["convert", a, "a.vtu"], "a.vtu", ".mtx")
        self.assert_refused(["convert", a, "a.csv", "--rhs-output", "b.csv"], "no right-hand side")
        self.assert_refused(["convert", self.put("roof", ROOF), "roof.mtx"], ".vtu")
        self.assert_refused(["convert", a, "none/a.csv"], "none/a.csv", status=3)
