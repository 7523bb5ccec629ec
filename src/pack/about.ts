import { readPackageJson } from '../core/package-json.ts';
import { hasFeature, type Project } from '../core/project.ts';
import { readPyproject } from '../releases/python/pyproject.ts';

/** What the project's own `package.json` or `pyproject.toml` says of it. */
export interface About {
  packageName: string;
  author?: string;
  repository?: string;
  /** The Python versions that it runs on. */
  python?: string;
}

type Named = string | { name?: string; url?: string };

export function aboutProject(project: Project): About {
  if (hasFeature(project, 'python')) {
    const about = (readPyproject(project.root).project ?? {}) as {
      name?: string;
      authors?: { name?: string }[];
      urls?: Record<string, string>;
      'requires-python'?: string;
    };
    const { name = project.name, authors, urls } = about;
    const repository = urls?.Repository ?? urls?.repository ?? urls?.Source;
    return {
      packageName: name,
      author: authors?.[0]?.name,
      repository,
      python: about['requires-python'],
    };
  }
  const {
    name = project.name,
    author,
    repository,
  } = readPackageJson(project.root) as {
    name?: string;
    author?: Named;
    repository?: Named;
  };
  return {
    packageName: name,
    author: typeof author === 'string' ? author.replace(/\s*[<(].*/, '') : author?.name,
    repository: typeof repository === 'string' ? repository : repository?.url,
  };
}
