// A browser whose user signs in as ada.
//   node --import tsx browser.ts URL
import { signInAs } from '../../sign-in/service.ts';

await signInAs('ada', process.argv[2]!);
