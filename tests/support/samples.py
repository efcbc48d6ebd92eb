"""One change in each language: it adds an undocumented function, and a comment with the opposite verb."""

from dataclasses import dataclass

from tests.support.cli import dedent_code


@dataclass(frozen=True)
class Sample:
    path: str
    top: str
    # The wrong comment is this one's, with "add" made "remove" in the code alone.
    adder: str
    counter: str
    bottom: str = ""

    @property
    def before(self):
        return self.top + self.adder + self.bottom

    @property
    def wrong(self):
        return self.top + self.adder + "\n" + self._build_remover + self.bottom

    @property
    def after(self):
        return self.top + self.adder + "\n" + self._build_remover + "\n" + self.counter + self.bottom

    @property
    def _build_remover(self):
        removing = self.adder.replace("add", "remove").replace("AddL", "RemoveL").replace("Add(", "Remove(")
        return removing.replace(" removes ", " adds ")


def _indent_lines(text):
    return "".join(f"    {line}" if line.strip() else line for line in dedent_code(text).splitlines(keepends=True))


_C_COUNTER = """
    int count_muted(const struct listener *listeners, int size) {
        int count = 0;
        for (int i = 0; i < size; i++) {
            if (listeners[i].muted) count++;
        }
        return count;
    }
"""
_SCRIPT_COUNTER = """
    export function countMuted(listeners) {
      let count = 0;
      for (const listener of listeners) {
        if (listener.muted) count++;
      }
      return count;
    }
"""
_SCRIPT_ADDER = """
    /** Adds a listener to the bus. */
    export function addListener(bus, listener) {
      bus.listeners.add(listener);
    }
"""

SAMPLES = {
    "java": Sample(
        "src/Bus.java",
        "public class Bus {\n",
        _indent_lines("""
            /** Adds a listener to the bus. */
            public void addListener(Listener listener) {
                listeners.add(listener);
            }
        """),
        _indent_lines("""
            public int countMuted() {
                int count = 0;
                for (Listener listener : listeners) {
                    if (listener.isMuted()) count++;
                }
                return count;
            }
        """),
        "}\n",
    ),
    "python": Sample(
        "src/bus.py",
        "class Bus:\n",
        _indent_lines('''
            def add_listener(self, listener):
                """Add a listener to the bus."""
                self.listeners.add(listener)
        '''),
        _indent_lines("""
            def count_muted(self):
                count = 0
                for listener in self.listeners:
                    if listener.muted:
                        count += 1
                return count
        """),
    ),
    "c": Sample(
        "src/bus.c",
        '#include "bus.h"\n\n',
        dedent_code("""
            /** Adds a listener to the bus. */
            void bus_add_listener(struct bus *bus, struct listener *listener) {
                list_add(&bus->listeners, listener);
            }
        """),
        dedent_code(_C_COUNTER),
    ),
    "cpp": Sample(
        "src/bus.cpp",
        "namespace bus {\n\n",
        dedent_code("""
            /// Adds a listener to the bus.
            void addListener(Bus& bus, Listener* listener) {
                bus.listeners.add(listener);
            }
        """),
        dedent_code(_C_COUNTER.replace("struct listener", "Listener").replace("count_muted", "countMuted")),
        "\n}\n",
    ),
    "javascript": Sample("src/bus.js", "", dedent_code(_SCRIPT_ADDER), dedent_code(_SCRIPT_COUNTER)),
    "typescript": Sample(
        "src/bus.ts",
        "",
        dedent_code(_SCRIPT_ADDER.replace("(bus, listener)", "(bus: Bus, listener: Listener): void")),
        dedent_code(_SCRIPT_COUNTER.replace("(listeners)", "(listeners: Listener[]): number")),
    ),
    "go": Sample(
        "src/bus.go",
        "package bus\n\n",
        "// AddListener adds a listener to the bus.\n"
        "func (b *Bus) AddListener(l Listener) {\n\tb.listeners.Add(l)\n}\n",
        "func (b *Bus) CountMuted() int {\n\tcount := 0\n\tfor _, l := range b.listeners {\n"
        "\t\tif l.Muted {\n\t\t\tcount++\n\t\t}\n\t}\n\treturn count\n}\n",
    ),
    "rust": Sample(
        "src/bus.rs",
        "impl Bus {\n",
        _indent_lines("""
            /// Adds a listener to the bus.
            pub fn add_listener(&mut self, listener: Listener) {
                self.listeners.add(listener);
            }
        """),
        _indent_lines("""
            pub fn count_muted(&self) -> usize {
                self.listeners.iter().filter(|listener| listener.muted).count()
            }
        """),
        "}\n",
    ),
    "csharp": Sample(
        "src/Bus.cs",
        "public class Bus\n{\n",
        _indent_lines("""
            /// <summary>Adds a listener to the bus.</summary>
            public void AddListener(Listener listener)
            {
                listeners.Add(listener);
            }
        """),
        _indent_lines("""
            public int CountMuted()
            {
                return listeners.Where(listener => listener.Muted).Count();
            }
        """),
        "}\n",
    ),
}
JAVA = SAMPLES["java"]
