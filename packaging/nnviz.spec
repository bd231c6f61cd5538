# One PyInstaller recipe for Linux, Windows and macOS. build.py prepares build/ and then runs it.
import sys
from pathlib import Path

from PyInstaller.utils.hooks import collect_data_files, collect_submodules, copy_metadata

sys.path.insert(0, SPECPATH)
import notices
import slimming

from nnviz import __version__

ROOT = Path(SPECPATH).parent
BUILD, ICON = ROOT / "build", str(ROOT / "build" / "nnviz.png")

found = Analysis(
    [str(ROOT / "nnviz" / "__main__.py")],
    pathex=[str(ROOT)],
    datas=[
        (str(ROOT / "resources"), "nnviz/resources"),
        (str(BUILD / "kernels"), "nnviz/resources/kernels"),
        *collect_data_files("chardet"),
        *collect_data_files("ziamath"),
        *collect_data_files("latex2mathml"),
        *copy_metadata("latex2mathml"),  # it looks up its own version
    ],
    hiddenimports=collect_submodules("chardet")
    + collect_submodules("ziamath")  # it names the package that holds its font in a string
    + [".".join(path.relative_to(ROOT).with_suffix("").parts) for path in ROOT.glob("nnviz/**/[a-z]*.py")],
    excludes=slimming.UNUSED_MODULES,
    module_collection_mode={"nnviz": "pyz+py"},  # a kernel's file is named after a hash of its source
)
binaries, datas = slimming.slim(found.binaries, BUILD / "stripped"), slimming.used(found.datas)
notices.write(BUILD / notices.NAME, [source for _, source, _ in binaries])
datas.append((notices.NAME, str(BUILD / notices.NAME), "DATA"))

version = None
if sys.platform == "win32":
    from PyInstaller.utils.win32 import versioninfo as info

    numbers = (*map(int, __version__.split(".")), 0)
    words = {"ProductName": "nnviz", "FileDescription": "nnviz", "ProductVersion": __version__}
    table = info.StringTable("040904B0", [info.StringStruct(*pair) for pair in words.items()])
    language = info.VarFileInfo([info.VarStruct("Translation", [0x409, 1200])])
    version = info.VSVersionInfo(info.FixedFileInfo(numbers, numbers), [info.StringFileInfo([table]), language])

code = PYZ(found.pure)
programs = {"nnviz": False, "nnviz-cli": True} if sys.platform == "win32" else {"nnviz": sys.platform == "linux"}
icon = None if sys.platform == "linux" else ICON
folder = COLLECT(
    *(
        EXE(code, found.scripts, exclude_binaries=True, name=name, console=console, icon=icon, version=version)
        for name, console in programs.items()
    ),
    binaries,
    datas,
    name="nnviz",
)

if sys.platform == "darwin":
    document = {"CFBundleTypeName": "nnviz run or lesson", "CFBundleTypeRole": "Editor", "LSHandlerRank": "Owner"}
    BUNDLE(
        folder,
        name="nnviz.app",
        icon=ICON,
        bundle_identifier="org.nnviz.nnviz",
        version=__version__,
        info_plist={
            "LSMinimumSystemVersion": "14.0",
            "NSHighResolutionCapable": True,
            "CFBundleDocumentTypes": [{**document, "LSItemContentTypes": ["org.nnviz.document"]}],
            "UTExportedTypeDeclarations": [
                {
                    "UTTypeIdentifier": "org.nnviz.document",
                    "UTTypeConformsTo": ["public.data"],
                    "UTTypeTagSpecification": {"public.filename-extension": ["nnviz"]},
                }
            ],
        },
    )
