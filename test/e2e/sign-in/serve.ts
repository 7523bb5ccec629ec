// Runs the protected server and its provider, and prints its URL. Each tool call uses up its token,
// and LOG gets a line for each grant and each call.
//   node --import tsx serve.ts LOG
import { appendFileSync } from 'node:fs';
import { startService } from '../../sign-in/service.ts';

// The provider's notices would come before the URL.
console.info = () => {};
const service = await startService({}, 'never');
const note = (line: string) => appendFileSync(process.argv[2]!, `${line}\n`);
service.beforeToken = async () => note(service.grants.at(-1)!);
service.onCall = (account) => {
  note(`call ${account}`);
  service.expire();
};
console.log(service.url);
