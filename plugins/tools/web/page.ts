import type { CheerioAPI } from 'cheerio';
import { showAsBrowser } from './as-shown.js';
import type { Downloaded } from './download.js';
import { absolute, oneLine, parseHtml } from './html.js';

export interface Page {
  readonly url: string;
  /** What relative URLs in the page resolve against. */
  readonly base: string;
  readonly title: string;
  readonly $: CheerioAPI;
}

export function toPage({ url, text }: Downloaded): Page {
  const $ = parseHtml(text);
  showAsBrowser($);
  const base = absolute($('base[href]').attr('href'), url) ?? url;
  return { url, base, title: oneLine($('title:not(svg title)').first().text()), $ };
}
