import ast
import subprocess
import sys
from pathlib import Path

import nilmtk_attention_bitcn

PACKAGE = Path(nilmtk_attention_bitcn.__file__).parent
ORDER = [
    *["errors", "files", "appliances", "recipes", "config", "metrics"],
    *["data", "meters", "networks", "engine", "plugin", "studies", "household", "cli"],
]


def python(code):
    return subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)


def test_imports_run_one_way_and_only_the_plugin_uses_nilmtk():
    for path in set(PACKAGE.rglob("*.py")) - {PACKAGE / "__init__.py"}:
        part = path.relative_to(PACKAGE).parts[0].removesuffix(".py")
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import | ast.ImportFrom):
                dotted = f"{getattr(node, 'module', '')}.{node.names[0].name}".strip(".")
                top, below, *_ = [*dotted.split("."), None]
                assert top not in ("tensorflow", "jax"), path
                assert part == "plugin" or top not in ("nilmtk", "nilm_metadata"), path
                assert top != PACKAGE.name or ORDER.index(below) <= ORDER.index(part), path


def test_without_nilmtk_one_line_says_what_to_install():
    result = python(
        "import sys; sys.modules['nilmtk'] = None\n"
        "from nilmtk_attention_bitcn import AttentionBiTCN"
    )
    assert 'pip install ".[nilmtk-pypi]"' in result.stderr.splitlines()[-1]


def test_the_command_starts_without_the_frameworks():
    result = python(
        "import sys, nilmtk_attention_bitcn.cli.main\n"
        "print({'keras', 'nilmtk', 'pandas'} & set(sys.modules))"
    )
    assert result.stdout == "set()\n"
