import type {} from 'toolpack-runtime/plugin';

export interface SearchDocument {
  readonly name: string;
  readonly description: string;
  readonly category?: string;
}

export interface Hit<Document> {
  readonly document: Document;
  readonly score: number;
}

/** Keyword search over named things, such as tools or skills. */
export interface TextSearch {
  /** Resolves to a function that gives the documents that match a query, best first. */
  index<Document extends SearchDocument>(documents: readonly Document[]): Promise<(query: string) => Hit<Document>[]>;
}

declare module 'toolpack-runtime/plugin' {
  interface Services {
    textSearch: TextSearch;
  }
}
