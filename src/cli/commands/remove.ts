import { removeServers } from '../../install/remove.ts';
import { namedCommand } from '../named-command.ts';

export const command = namedCommand('remove', removeServers);
