"""What bash offers at a tab."""

from running import LINDEN, ROOT, CommandTest

SCRIPT = 'source "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _linden; echo "${COMPREPLY[@]}"'


class Completion(CommandTest):
    def offered(self, *words):
        done = self.execute("bash", "-c", SCRIPT, ROOT / "scripts" / "completion.bash", LINDEN, *words)
        self.assertEqual(done.stderr, "")
        return done.stdout.split()

    def test_commands_and_their_groups(self):
        self.assertEqual(sorted(self.offered("s")), ["sample", "simulate", "solve"])
        self.assertEqual(self.offered("bench", "ro"), ["roofline"])

    def test_flags_and_their_choices(self):
        self.assertEqual(self.offered("solve", "a.mtx", "--tol"), ["--tolerance"])
        self.assertEqual(self.offered("solve", "--out"), ["--output"])
        self.assertIn("mixed", self.offered("linpack", "--precision", ""))

    def test_files_are_left_to_the_shell(self):
        self.assertEqual(self.offered("solve", "a"), [])
        self.assertEqual(self.offered("solve", "--rhs", ""), [])
        self.assertEqual(self.offered("nonsense", ""), [])
