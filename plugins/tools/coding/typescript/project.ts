import { statSync } from 'node:fs';
import ts from 'typescript';
import { readSource } from '../sources.js';

export interface Settings {
  readonly folder: string;
  readonly options: ts.CompilerOptions;
  readonly fileNames: readonly string[];
  readonly projectReferences?: readonly ts.ProjectReference[];
}

/** What all projects share. */
export interface Shared {
  readonly registry: ts.DocumentRegistry;
  /** Text that stands in for files while a change is tried out. */
  readonly drafts: Map<string, { readonly text: string; readonly version: string }>;
  /** Rises whenever files may have changed. */
  epoch: number;
}

function versionOnDisk(file: string): string {
  const stats = statSync(file, { bigint: true, throwIfNoEntry: false });
  return stats ? `${stats.ino}:${stats.size}:${stats.ctimeNs}` : 'missing';
}

/** One language service, kept warm between questions and in step with the disk. */
export class Project {
  service: ts.LanguageService;
  /** The service watches its sources, but not what resolving their imports found or missed. Each says if it still holds. */
  readonly #findings = new Map<string, () => boolean>();
  #checkedIn: number;

  constructor(
    private settings: Settings,
    private readonly shared: Shared,
    private readonly disk: ts.System,
  ) {
    this.service = this.#createService();
    this.#checkedIn = shared.epoch;
  }

  update(settings: Settings): void {
    if (this.#checkedIn === this.shared.epoch && settings === this.settings) return;
    this.settings = settings;
    this.#checkedIn = ++this.shared.epoch;
    if ([...this.#findings.values()].every((holds) => holds())) return;
    this.#findings.clear();
    this.service.dispose();
    this.service = this.#createService();
  }

  get program(): ts.Program {
    return this.service.getProgram() as ts.Program;
  }

  source(file: string): ts.SourceFile | undefined {
    return this.program.getSourceFile(file);
  }

  /** The files that are the project's own, rather than a library's. */
  ownSources(): ts.SourceFile[] {
    const { program } = this;
    return program
      .getSourceFiles()
      .filter((source) => !program.isSourceFileDefaultLibrary(source) && !isInstalled(source.fileName));
  }

  #noting<Value>(question: string, look: (path: string) => Value): (path: string) => Value {
    return (path) => {
      const found = look(path);
      this.#findings.set(`${question} ${path}`, () => look(path) === found);
      return found;
    };
  }

  #createService(): ts.LanguageService {
    const { shared, disk } = this;
    const host: ts.LanguageServiceHost & { useSourceOfProjectReferenceRedirect(): boolean } = {
      getProjectVersion: () => String(shared.epoch),
      getCurrentDirectory: () => this.settings.folder,
      getCompilationSettings: () => this.settings.options,
      getScriptFileNames: () => [...this.settings.fileNames],
      getProjectReferences: () => this.settings.projectReferences,
      // As in an editor, a referenced project is seen through its sources, not through what was last built from them.
      useSourceOfProjectReferenceRedirect: () => true,
      getScriptVersion: (file) => shared.drafts.get(file)?.version ?? versionOnDisk(file),
      getScriptSnapshot: (file) =>
        disk.fileExists(file)
          ? ts.ScriptSnapshot.fromString(shared.drafts.get(file)?.text ?? readSource(file))
          : undefined,
      getDefaultLibFileName: ts.getDefaultLibFilePath,
      useCaseSensitiveFileNames: () => disk.useCaseSensitiveFileNames,
      fileExists: this.#noting('file', disk.fileExists),
      directoryExists: this.#noting('folder', disk.directoryExists),
      readFile: this.#noting('text', (path) => disk.readFile(path)),
      readDirectory: disk.readDirectory,
      getDirectories: disk.getDirectories,
      realpath: disk.realpath,
    };
    return ts.createLanguageService(host, shared.registry);
  }
}

export const isInstalled = (file: string): boolean => file.includes('/node_modules/');
