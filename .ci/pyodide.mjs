// Install the wheel in Pyodide, as a user would, and run pytest there. other-machines calls this.
import { readFileSync } from "node:fs";
import { basename } from "node:path";
import { loadPyodide } from "pyodide";

const [wheel, packages, ...args] = process.argv.slice(2);
const pyodide = await loadPyodide();
pyodide.mountNodeFS("/project", process.cwd());
pyodide.mountNodeFS("/site-packages", packages);
pyodide.FS.writeFile(`/tmp/${basename(wheel)}`, readFileSync(wheel));

const script = `
import os, site, sys
sys.path.remove("")  # So that the wheel is tested, and not the source beside the tests.
site.addsitedir("/site-packages")
import micropip, pytest

await micropip.install(f"emfs:/tmp/{wheel}")
os.chdir("/project")
int(pytest.main(list(args)))
`;
const globals = pyodide.toPy({ wheel: basename(wheel), args });
process.exitCode = await pyodide.runPythonAsync(script, { globals });
