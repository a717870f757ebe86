"""Takes a Java command line apart, as the launcher does."""

import os
from collections.abc import Sequence
from dataclasses import dataclass

CLASS_PATH_OPTIONS = {"-cp", "-classpath", "--class-path"}
OPTIONS_WITH_ARGUMENT = CLASS_PATH_OPTIONS | {
    "-p", "--module-path", "--upgrade-module-path", "--add-modules", "--limit-modules", "--add-exports", "--add-opens",
    "--add-reads", "--patch-module", "--enable-native-access", "--source"}


@dataclass(frozen=True)
class JavaCommand:
    options: list[str]
    class_path: str
    kind: str  # What `main` names: a class, a jar, a module or a source file, or "unknown" behind an @argfile.
    main: str
    arguments: list[str]


def split_command(words: Sequence[str]) -> JavaCommand:
    options: list[str] = []
    class_path = os.environ.get("CLASSPATH", ".")
    rest = iter(words)
    for word in rest:
        if word in CLASS_PATH_OPTIONS:
            class_path = next(rest, "")
        elif word.startswith(("--class-path=", "-Djava.class.path=")):
            class_path = word.partition("=")[2]
        elif word == "-jar":
            jar = next(rest, "")
            return JavaCommand(options, jar, "jar", jar, list(rest))
        elif word in ("-m", "--module") or word.startswith("--module="):
            return JavaCommand(options, class_path, "module", word.partition("=")[2] or next(rest, ""), list(rest))
        elif word.startswith("-"):
            options += [word, next(rest, "")] if word in OPTIONS_WITH_ARGUMENT else [word]
        else:
            kind = "unknown" if word.startswith("@") else "source" if word.endswith(".java") else "class"
            return JavaCommand(options, class_path, kind, word, list(rest))
    return JavaCommand(options, class_path, "unknown", " ".join(words), [])
