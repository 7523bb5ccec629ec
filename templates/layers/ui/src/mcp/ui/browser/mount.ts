import './page.css';
import { h, toNodes } from './elements.ts';
import { notify, onNotification, request } from './host.ts';
import { type ArgsOf, type CallResult, dataOf, isCalling, requestCall } from './tools.ts';
import type { View } from './view.ts';

const PROTOCOL_VERSION = '2026-01-26';
const CONTROLS = 'a, button, input, select, summary, textarea';

/** Each change names only the parts that differ. */
interface HostContext {
  theme?: 'light' | 'dark';
  locale?: string;
  styles?: { variables?: Record<string, string | undefined> };
}

const root = document.documentElement;
const failure = h('p', { role: 'alert' });
const main = h('main', {}, status('Waiting for the result…'));

/** Connects to the host, and draws `view` for each result of `tool`. */
export async function mount<T>(tool: string, view: View<T>): Promise<void> {
  function draw(args: ArgsOf<T>, result: CallResult): void {
    const context = { args, data: dataOf<T>(result), content: result.content ?? [], run };
    main.replaceChildren(toNodes(view(context)));
    failure.textContent = '';
  }

  function run(args: ArgsOf<T>): Promise<void> {
    return whileBusy(async () => draw(args, await requestCall(tool, args))).catch(showFailure);
  }

  // A host may also report the calls that the page makes itself, which may be of other tools.
  let given = {} as ArgsOf<T>;
  onNotification('ui/notifications/tool-input', (input: { arguments?: ArgsOf<T> }) => {
    if (!isCalling() && input.arguments) given = input.arguments;
  });
  onNotification('ui/notifications/tool-result', (result: CallResult) => {
    if (isCalling()) return;
    main.replaceChildren();
    try {
      draw(given, result);
    } catch (error) {
      showFailure(error);
    }
  });
  onNotification('ui/notifications/tool-cancelled', () => {
    if (!isCalling()) main.replaceChildren(status('The call was cancelled.'));
  });
  onNotification('ui/notifications/host-context-changed', followHost);
  window.addEventListener('error', ({ error }) => error && showFailure(error));
  window.addEventListener('unhandledrejection', ({ reason }) => showFailure(reason));
  document.addEventListener('click', openLink);
  // Some hosts put this whole page inside a body of their own, where its policy would not count.
  document.head.append(...document.body.querySelectorAll('meta'));
  document.body.append(failure, main);

  const { hostContext = {} } = await request<{ hostContext?: HostContext }>('ui/initialize', {
    protocolVersion: PROTOCOL_VERSION,
    appInfo: { name: tool, version: '1' },
    appCapabilities: {},
  });
  followHost(hostContext);
  notify('ui/notifications/initialized');
  new ResizeObserver(reportHeight).observe(root);
}

/** Takes no input meanwhile, so that a double click is one call. Then gives the focus back. */
async function whileBusy(work: () => Promise<void>): Promise<void> {
  const controls = (): HTMLElement[] => Array.from(main.querySelectorAll(CONTROLS));
  const focused = controls().indexOf(document.activeElement as HTMLElement);
  main.inert = true;
  try {
    await work();
  } finally {
    main.inert = false;
    if (document.hasFocus()) controls()[focused]?.focus();
  }
}

function status(text: string): HTMLElement {
  return h('p', { className: 'muted' }, text);
}

function showFailure(error: unknown): void {
  failure.textContent = error instanceof Error ? error.message : String(error);
}

function followHost({ theme, locale, styles }: HostContext): void {
  if (theme) root.dataset.theme = theme;
  if (locale) root.lang = locale;
  for (const [name, value] of Object.entries(styles?.variables ?? {})) {
    root.style.setProperty(name, value ?? null);
  }
}

/** The width is the host's to choose. */
function reportHeight(): void {
  notify('ui/notifications/size-changed', {
    height: Math.ceil(root.getBoundingClientRect().height),
  });
}

/** Following a link would replace the page, so the host is asked to open it. */
function openLink(event: MouseEvent): void {
  const link = (event.target as Element).closest('a');
  if (!link || event.defaultPrevented) return;
  event.preventDefault();
  const url = link.getAttribute('href') ?? '';
  if (/^https?:/i.test(url)) void request('ui/open-link', { url });
}
