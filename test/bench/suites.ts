import { cpus } from 'node:os';
import { benchBridge } from './bridge.ts';
import { benchFeatures } from './features.ts';
import { benchHttp } from './http.ts';
import { benchLauncher } from './launcher.ts';
import { benchPackages } from './packages.ts';
import { benchPython } from './python.ts';
import { benchRegister } from './register.ts';
import { benchStdio } from './stdio.ts';

const SUITES = {
  register: benchRegister,
  stdio: benchStdio,
  http: benchHttp,
  bridge: benchBridge,
  python: benchPython,
  packages: benchPackages,
  features: benchFeatures,
  launcher: benchLauncher,
};

const [installed, ...chosen] = process.argv.slice(2);
console.log(`Node ${process.versions.node}, ${cpus().length} cores of ${cpus()[0]?.model}`);
for (const choice of chosen.length > 0 ? chosen : Object.keys(SUITES)) {
  const [name, only] = choice.split('=');
  const suite = SUITES[name as keyof typeof SUITES];
  if (!suite) throw new Error(`Choose from: ${Object.keys(SUITES).join(', ')}`);
  await suite(JSON.parse(installed!), only);
}
