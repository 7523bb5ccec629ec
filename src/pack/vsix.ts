import { readFileSync } from 'node:fs';
import { extname, relative } from 'node:path';
import { CodedError, usageError } from '../core/errors.ts';
import { escapeMarkup } from '../core/markup.ts';
import { packageFile } from '../core/package-files.ts';
import { shellWord } from '../core/printable.ts';
import type { Project } from '../core/project.ts';
import type { Native } from '../releases/node/build-record.ts';
import { layOut, requireStdio, serverFiles, toJsonFile } from './server-files.ts';
import type { Files, Target } from './types.ts';
import { ENGINE, extensionManifest, extensionReadme } from './vsix-manifest.ts';
import { checkZipDestination, writeZip } from './zip.ts';

const XML = '<?xml version="1.0" encoding="utf-8"?>';
const MANIFEST = 'extension.vsixmanifest';
const CONTENT_TYPES = '[Content_Types].xml';
const SERVER_FOLDER = 'extension/server/';
const MEDIA_TYPES: Record<string, string> = {
  '.json': 'application/json',
  '.md': 'text/markdown',
  '.vsixmanifest': 'text/xml',
};

/** A VS Code extension: our shell, with the server inside. */
export const target: Target = async (project, { publisher = 'local' }, { host }) => {
  requireStdio(project, '.vsix');
  checkIdentity(project, publisher);
  const server = serverFiles(project, host);
  const shell: Files = new Map<string, string | Uint8Array>([
    ['extension/package.json', toJsonFile(extensionManifest(project, publisher))],
    ['extension/README.md', extensionReadme(project)],
    ['extension/extension.cjs', readFileSync(packageFile('dist', 'extension.cjs'))],
    ['extension/uninstall.cjs', "require('./extension.cjs').uninstall(__dirname);\n"],
    [
      'extension/THIRD-PARTY-LICENSES.md',
      readFileSync(packageFile('dist', 'THIRD-PARTY-LICENSES.md')),
    ],
  ]);
  return {
    defaultFile: `${project.name}-${project.version}.vsix`,
    contents: () => [
      MANIFEST,
      ...shell.keys(),
      CONTENT_TYPES,
      ...server.contents().map((path) => SERVER_FOLDER + path),
    ],
    notes: (file) => [
      ...server.notes(),
      `Install it with: code --install-extension ${shellWord(relative(host.cwd, file))}`,
    ],
    checkDestination: (file) => checkZipDestination(file, MANIFEST),
    stage: (folder) => layOut(server.read(), folder),
    write(file: string): void {
      const inside = [...server.read()].map(
        ([path, content]) => [SERVER_FOLDER + path, content] as const,
      );
      const manifest = packageManifest(project, publisher, server.native());
      const files: Files = new Map([[MANIFEST, manifest], ...shell, ...inside]);
      writeZip(file, files.set(CONTENT_TYPES, contentTypes([...files.keys()])));
    },
  };
};

function checkIdentity({ name, version }: Project, publisher: string): void {
  if (!/^[a-z\d][a-z\d-]*$/i.test(publisher)) {
    throw usageError(
      'usage',
      `"${publisher}" cannot be a publisher.`,
      'Give --publisher letters, digits and hyphens.',
    );
  }
  if (!/^[a-z\d][\w-]*$/i.test(name) || !/^\d+\.\d+\.\d+(-[\w.-]+)?$/.test(version)) {
    throw new CodedError(
      'bad-project',
      `An extension cannot be called ${name}, version ${version}.`,
      {
        hint: 'Use letters, digits and hyphens for the name in skill/SKILL.md, and a version like 1.2.3.',
      },
    );
  }
}

/** As VS Code names a system. */
function targetOf({ platform, arch, musl }: Native): string {
  return `${musl ? 'alpine' : platform}-${arch === 'arm' ? 'armhf' : arch}`;
}

function packageManifest(
  { name, version, description }: Project,
  publisher: string,
  native?: Native,
): string {
  const target = native ? ` TargetPlatform="${targetOf(native)}"` : '';
  return `${XML}
<PackageManifest Version="2.0.0" xmlns="http://schemas.microsoft.com/developer/vsx-schema/2011">
  <Metadata>
    <Identity Language="en-US" Id="${name}" Version="${version}" Publisher="${publisher}"${target}/>
    <DisplayName>${name} MCP server</DisplayName>
    <Description xml:space="preserve">${escapeMarkup(description)}</Description>
    <Categories>AI</Categories>
    <Properties>
      <Property Id="Microsoft.VisualStudio.Code.Engine" Value="${ENGINE}"/>
      <Property Id="Microsoft.VisualStudio.Code.ExtensionKind" Value="workspace"/>
    </Properties>
  </Metadata>
  <Installation><InstallationTarget Id="Microsoft.VisualStudio.Code"/></Installation>
  <Dependencies/>
  <Assets>
    <Asset Type="Microsoft.VisualStudio.Code.Manifest" Path="extension/package.json" Addressable="true"/>
    <Asset Type="Microsoft.VisualStudio.Services.Content.Details" Path="extension/README.md" Addressable="true"/>
  </Assets>
</PackageManifest>
`;
}

function contentTypes(paths: string[]): string {
  const defaults = [...new Set(paths.map((path) => extname(path).toLowerCase()))]
    .filter(Boolean)
    .map(
      (ending) =>
        `<Default Extension="${escapeMarkup(ending)}" ContentType="${MEDIA_TYPES[ending] ?? 'text/plain'}"/>`,
    );
  const namespace = 'http://schemas.openxmlformats.org/package/2006/content-types';
  return `${XML}\n<Types xmlns="${namespace}">${defaults.join('')}</Types>\n`;
}
