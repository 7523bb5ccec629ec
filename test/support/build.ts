import { execa } from 'execa';

/** Tests run the built commands, so they must be current. */
export async function setup() {
  await execa('npm', ['run', '--silent', 'build'], { stdio: 'inherit' });
}
