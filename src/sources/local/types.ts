import type { Context } from '../../core/host.ts';
import type { Project } from '../../core/project.ts';
import type { Deployable } from '../../releases/deploy.ts';
import type { Landmark } from '../../releases/launcher.ts';

/** A server whose code is on this machine. Every path here is a real, absolute one. */
export interface LocalServer {
  name: string;
  runtime: 'node' | 'python';
  /** The file to start where the source is. It may not be built yet. */
  file: string;
  /** For Python: what starts `file`, unless it starts itself. */
  interpreter?: string[];
  args: string[];
  /** Files by which a launcher could know the project, best first. */
  landmarks: Landmark[];
  project?: Project;
  /** Its dependencies are nowhere on this machine until it is deployed. */
  runsOnlyDeployed?: boolean;
  /** Makes `file` runnable. */
  build(context: Context): Promise<void>;
  /** Throws when a copy could not work. */
  deployable(): Deployable;
}
