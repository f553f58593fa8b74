"""The pages of --report."""

import base64
import html
import json
import re
import shutil
import struct
import unittest
import zlib
from itertools import pairwise
from xml.etree import ElementTree

from running import BANNER, ITERATIVE, SMALL, CommandTest, needs_mpi

SVG = "{http://www.w3.org/2000/svg}"
MARKUP = '</text></svg></pre><b id="x">&amp; é'
TWO_REGIONS = """$MeshFormat\n2.2 0 8\n$EndMeshFormat
$PhysicalNames\n2\n2 1 "<b>left"\n2 2 "right"\n$EndPhysicalNames
$Nodes\n4\n1 0 0 0\n2 1 0 0\n3 1 1 0\n4 0 1 0\n$EndNodes
$Elements\n2\n1 2 2 1 1 1 3 4\n2 2 2 2 2 1 2 3\n$EndElements\n"""

# Opens the page in a frame, and writes down what the browser made of it.
INSPECTOR = """<iframe src="page.html" width="1200" height="900"></iframe><pre></pre><script>
onload = () => {
  const page = frames[0].document, all = query => [...page.querySelectorAll(query)];
  const sticksOut = text => {
    const inner = text.getBoundingClientRect(), outer = text.closest("figure").getBoundingClientRect();
    return inner.left < outer.left || inner.right > outer.right || inner.bottom > outer.bottom;
  };
  document.querySelector("pre").textContent = JSON.stringify({
    figures: all("figure svg").map(svg => svg.getBoundingClientRect().height),
    pictures: [...document.images].map(image => image.naturalWidth),
    texts: all("svg text").map(text => text.textContent),
    outside: all("svg text").filter(sticksOut).map(text => text.textContent),
    foreign: all("b, script, link, img").length,
    overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth});
};
</script>"""


def pixels(svg):
    """The rows of the figure's picture, with (red, green, blue, opacity) for each pixel."""
    png = base64.b64decode(svg.find(SVG + "image").get("href").removeprefix("data:image/png;base64,"))
    width, height = struct.unpack(">II", png[16:24])
    packed, at = b"", 8
    while at < len(png):
        length, kind = struct.unpack_from(">I4s", png, at)
        if kind == b"IDAT":
            packed += png[at + 8 : at + 8 + length]
        at += length + 12
    data, size = zlib.decompress(packed), 1 + 4 * width
    rows = [bytes(4 * width)]
    for y in range(height):
        rows.append(unfiltered(data[y * size], data[y * size + 1 : (y + 1) * size], rows[-1]))
    return rows[1:]


def unfiltered(kind, row, above):
    """Undoes one of PNG's five filters."""
    row, above = bytearray(4) + row, bytes(4) + above
    for i in range(4, len(row) if kind else 0):
        left, up, corner = row[i - 4], above[i], above[i - 4]
        paeth = min((left, up, corner), key=lambda value: abs(left + up - corner - value)) if kind == 4 else 0
        row[i] = (row[i] + (0, left, up, (left + up) // 2, paeth)[kind]) % 256
    return bytes(row[4:])


def split(row):
    return list(struct.iter_unpack("4B", row))


def texts(svg):
    return [text.text for text in svg.iter(SVG + "text")]


class Report(CommandTest):
    def figures(self, *words, **options):
        """By title. Each must be well-formed, and the page must hold the JSON and need no other file."""
        self.result = self.json(*words, "--report", "page.html", **options)
        self.page = (self.folder / "page.html").read_text(encoding="utf-8")
        kept = re.search("<summary>JSON</summary><pre>(.*?)</pre>", self.page, re.S)[1]
        self.assertEqual(json.loads(html.unescape(kept)), self.result)
        self.assertNotRegex(self.page, r'<script|<link|<b\b|\bsrc=|url\(|href="(?!data:)')
        found = re.findall("<figure><h2>(.*?)</h2>\n(<svg.*?</svg>)", self.page, re.S)
        for _, svg in found:
            self.assertNotRegex(re.sub('href="[^"]*"', "", svg), r"(?<![a-km-z])(nan|inf)(?![a-z])")
        return {html.unescape(title): ElementTree.fromstring(svg) for title, svg in found}

    def case(self, element, cells, **more):
        """u = x."""
        sides = {"xmin": {"value": 0}, "xmax": {"value": 1}}
        mesh = {"box": {"cells": cells, "element": element}}
        case = {"mesh": mesh, "equation": {"diffusion": 1}, "boundaries": sides} | more
        return self.put("case.json", json.dumps(case))

    def test_solve_has_a_falling_dot_for_each_iteration_and_its_levels(self):
        figures = self.figures("solve", "stencil:5:80", "--set", "preconditioner=multigrid")
        self.assertEqual(list(figures), ["Convergence", "Time by phase", "Multigrid hierarchy", "Sparsity"])
        heights = [float(dot.get("cy")) for dot in figures["Convergence"].iter(SVG + "circle")]
        self.assertEqual(len(heights), self.result["iterations"] + 1)
        self.assertEqual(heights, sorted(heights))
        self.assertIn("6,400 rows of", texts(figures["Multigrid hierarchy"])[1])

    def test_a_missed_goal_has_a_page_that_says_so(self):
        self.figures("solve", "stencil:5:40", *ITERATIVE, "--max-iterations", 3, status=1)
        self.assert_holds(self.page, '"bad">max iterations', "the limit of 3 iterations")

    def test_sparsity_has_a_pixel_for_each_nonzero(self):
        name = self.put("<b>.mtx", BANNER + "2 3 3\n1 3 5\n2 1 5\n2 2 0\n")
        picture = pixels(self.figures("info", name)["Sparsity"])
        self.assertEqual([list(row[3::4]) for row in picture], [[0, 0, 255], [255, 0, 0]])
        self.assertIn("<b>.mtx", html.unescape(self.page))

    def test_a_flat_field_has_no_holes_and_its_colours_follow_it(self):
        for element in ("tri3", "quad9"):
            rows = pixels(self.figures("simulate", self.case(element, [60, 60]))["The field"])
            self.assertTrue(all(min(row[3::4][4:-4]) == 255 for row in rows[4:-4]))
            greens = [pixel[1] for pixel in split(rows[len(rows) // 2])[6:-6]]
            self.assertEqual(len(set(greens)), 24)
            self.assertTrue(all(a <= b for a, b in pairwise(greens)))

    def test_every_solid_is_cut_along_the_same_planes(self):
        areas = []
        for element in ("hex8", "tet4", "prism6", "pyramid5"):
            rows = pixels(self.figures("simulate", self.case(element, [4, 3, 2]))["The field, cut open"])
            areas.append(sum(row[3::4].count(255) for row in rows))
        self.assertGreater(min(areas), 100_000)
        self.assertLess(max(areas) - min(areas), 50)

    def test_a_field_on_a_line_is_a_curve(self):
        curve = self.figures("simulate", self.case("line3", [5]))["The field"].findall(SVG + "path")[-1]
        points = [tuple(map(float, pair.split())) for pair in curve.get("d")[1:].split("L")]
        (x0, y0), (x1, y1) = points[0], points[-1]
        self.assertGreater(y0 - y1, 200)
        for x, y in points:
            self.assertAlmostEqual(y, y0 + (y1 - y0) * (x - x0) / (x1 - x0), delta=0.2)

    def test_a_mesh_shows_its_regions(self):
        mesh = self.figures("info", self.put("a.msh", TWO_REGIONS))["The mesh"]
        self.assertEqual(texts(mesh), ["<b>left", "right"])
        row = split(pixels(mesh)[300])
        colours = ["#{:02x}{:02x}{:02x}".format(*row[x]) for x in (50, -50)]
        self.assertEqual(colours, [box.get("fill") for box in mesh.iter(SVG + "rect")])

    def test_the_other_commands_have_their_figures(self):
        small = self.put("a.mtx", SMALL)
        for line, title in {
            f"convert {small} b.mtx": "Sparsity",
            "bench spmv stencil:5:8 --backend reference": "Memory traffic",
            "bench assembly --elements tri3 --cells 50,200 --solve 50 --sweep none": "Assembly by size",
            "bench roofline stencil:7:8 --backend emulated": "Roofline in single precision",
            "bench solver stencil:5:8": "Time to the answer",
            "bench scaling stencil:5:8 --operations cg --backend reference": "Strong scaling of cg",
            "linpack --size 100 --block 32 --threads 1": "From the peak to the result",
            "wafer solve stencil:5:8 --grid 4x2": "Modelled time, compared",
            "wafer sweep --series weak-1 --shrink 1024": "weak-1: efficiency",
        }.items():
            with self.subTest(line):
                self.assertIn(title, self.figures(*line.split()))
                self.assertEqual("modelled, not measured.</p>" in self.page, line.startswith("wafer"))

    def test_sampling_has_a_dot_for_each_level(self):
        random = {"random": {"g": {"length": 0.3, "variance": 0.5}}, "equation": {"diffusion": "exp(g)"}}
        case = self.case("quad4", [4, 4], refine=2, probes={MARKUP: [0.4, 0.5]}, **random)
        variances = self.figures("sample", case, "--rmse", 0.05)["Variance by level"]
        self.assertEqual(len(variances.findall(SVG + "circle")), len(self.result["levels"]))
        self.assertIn(MARKUP, texts(variances))

    def test_predictions_are_labelled_on_each_figure(self):
        figures = self.figures("bench", "scaling", "--machine", "jupiter", "--stencils", 5, "--ranks", "4,8")
        self.assertEqual(len(figures), 40)
        for figure in figures.values():
            self.assertTrue(any(text.startswith("predicted") for text in texts(figure)))

    def test_the_load_has_a_pixel_for_each_pe(self):
        rows = pixels(self.figures("wafer", "spmv", "stencil:5:8", "--grid", "4x2")["The wafer's load"])
        self.assertEqual([len(split(row)) for row in rows], [4, 4])

    def test_a_command_with_no_page_of_its_own_gets_tables(self):
        self.figures("devices")
        self.assertIn("<tr><td>reference<td>yes", self.page)

    def test_a_path_that_will_not_do_is_refused_first(self):
        self.assert_refused(["solve", "absent.mtx", "--report", "no/p.html"], "no/p.html", status=3)
        self.assert_refused(["solve", "absent.mtx", "--report", "p.pdf"], "must end in .html")
        self.assert_refused(["solve", "absent.mtx", "--report", self.put("p.html", "old")], "absent.mtx")
        self.assertEqual([file.read_text() for file in self.folder.iterdir()], ["old"])

    @needs_mpi
    def test_ranks_draw_the_same_pictures(self):
        curved = {"diffusion": 1, "source": 0.7}  # With u = x, pixels lie exactly between two colours.
        for words, title in (
            (["info", "stencil:9:40"], "Sparsity"),
            (
                ["simulate", self.case("tri3", [60, 60], equation=curved, solver={"tolerance": 1e-13})],
                "The field",
            ),
        ):
            alone, shared = (pixels(self.figures(*words, ranks=ranks)[title]) for ranks in (1, 3))
            self.assertTrue(alone == shared)

    @unittest.skipUnless(shutil.which("chromium"), "there is no chromium")
    def test_a_browser_shows_every_figure_and_names_as_text(self):
        probes = {MARKUP: [0.5, 0.5], "w" * 300: [0.2, 0.2], "bell\a": [0.1, 0.1]}
        figures = self.figures("simulate", self.case("quad4", [8, 8], probes=probes))
        picture = figures["The field"].find(SVG + "image").get("href")
        self.put("inspector.html", f'<meta charset="utf-8"><img src="{picture}">{INSPECTOR}')
        done = self.execute(
            *("chromium", "--headless", "--no-sandbox", "--disable-gpu", "--disable-dev-shm-usage"),
            *("--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"),
            *("--allow-file-access-from-files", f"--user-data-dir={self.folder / 'profile'}"),
            *("--dump-dom", (self.folder / "inspector.html").as_uri()),
        )
        self.assertEqual(done.returncode, 0, done.stderr)
        seen = json.loads(html.unescape(re.search("<pre>(.*?)</pre>", done.stdout, re.S)[1]))
        self.assertEqual(len(seen["figures"]), len(figures))
        self.assertGreater(min(seen["figures"] + seen["pictures"]), 40)
        self.assertTrue(any(text.startswith(MARKUP[:30]) for text in seen["texts"]), seen["texts"])
        self.assertEqual((seen["outside"], seen["foreign"], seen["overflow"]), ([], 0, 0))
