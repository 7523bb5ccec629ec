/** The build puts such a file into the server as one string, which costs little at start-up. */
declare module '*.operations.txt' {
  const text: string;
  export default text;
}
