// A view may import a style sheet, which the build puts inside its page.
declare module '*.css';
