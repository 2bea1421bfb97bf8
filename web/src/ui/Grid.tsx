import {
  CellStyleModule,
  InfiniteRowModelModule,
  ModuleRegistry,
  RowApiModule,
  RowSelectionModule,
  themeQuartz,
  type ColDef,
  type GridApi,
  type IDatasource,
  type RowSelectionOptions,
} from 'ag-grid-community';
import { AgGridReact } from 'ag-grid-react';
import { useEffect, useMemo, useRef, useState, type ReactNode } from 'react';
import { nonce } from './nonce';
import { Problem } from './states';

ModuleRegistry.registerModules([InfiniteRowModelModule, RowSelectionModule, RowApiModule, CellStyleModule]);

const theme = themeQuartz.withParams({
  accentColor: 'var(--accent)',
  backgroundColor: 'var(--surface)',
  foregroundColor: 'var(--text)',
  borderColor: 'var(--line)',
  browserColorScheme: 'inherit',
  fontFamily: 'inherit',
  fontSize: 13,
  dataFontSize: 13,
  headerBackgroundColor: 'var(--sunken)',
  headerTextColor: 'var(--muted)',
  headerFontSize: 12,
  headerFontWeight: 550,
  headerColumnResizeHandleWidth: 1,
  cellHorizontalPadding: 12,
  rowHoverColor: 'var(--hover)',
  selectedRowBackgroundColor: 'var(--selected)',
  wrapperBorder: false,
  wrapperBorderRadius: 0,
});

const blockRows = 200;
const everyColumn: ColDef = { sortable: false, cellDataType: false, minWidth: 48, suppressMovable: true };
const oneRow: RowSelectionOptions = { mode: 'singleRow', checkboxes: false, enableClickSelection: false };

export interface Column<Row> extends Pick<ColDef, 'width' | 'flex' | 'minWidth' | 'pinned'> {
  name: string;
  right?: boolean;
  cell: (row: Row, index: number) => ReactNode;
  /** What Ctrl+C copies. */
  text?: (row: Row) => string;
}

interface GridProps<Row> {
  label: string;
  columns: Column<Row>[];
  count: number;
  /** Fetches rows as they scroll into view. A new function starts again from the top. */
  load: (offset: number, limit: number) => Promise<Row[]>;
  /** A new value fetches the rows again where they stand. */
  version?: unknown;
  rowHeight?: number;
  headless?: boolean;
  /** The row that has the focus, by mouse or arrow keys. */
  onSelect?: (row: Row, column: number) => void;
  selectFirst?: boolean;
  onKey?: (row: Row, key: string) => void;
}

/** Any number of rows: the grid scales its scroll bar past the browser's limit on an element's height. */
export function Grid<Row>(props: GridProps<Row>) {
  const { label, columns, count, load, version, rowHeight = 30, headless, onSelect, selectFirst, onKey } = props;
  const api = useRef<GridApi<Row>>(null);
  const [error, setError] = useState<Error>();

  const columnDefs = useMemo(
    () =>
      columns.map(({ name, right, cell, width, flex, minWidth, pinned }, index): ColDef<Row> => ({
        ...{ width, flex, pinned, minWidth: minWidth ?? everyColumn.minWidth },
        colId: String(index),
        headerName: name,
        type: right ? 'rightAligned' : undefined,
        // The whole row, so that a cell is drawn again whenever its row is fetched again.
        valueGetter: ({ data }) => data,
        cellRenderer: ({ data, node }: { data?: Row; node: { rowIndex: number | null } }) =>
          data === undefined ? <span className="skeleton" /> : cell(data, node.rowIndex ?? 0),
      })),
    [columns],
  );

  const datasource = useMemo<IDatasource>(
    () => ({
      getRows: (request) =>
        void load(request.startRow, request.endRow - request.startRow).then(
          (rows) => {
            setError(undefined);
            request.successCallback(rows, count);
          },
          (failure: Error) => {
            setError(failure);
            request.failCallback();
          },
        ),
    }),
    [load, count],
  );

  const shownVersion = useRef(version);
  useEffect(() => {
    if (shownVersion.current !== version) api.current?.refreshInfiniteCache();
    shownVersion.current = version;
  }, [version]);

  const select = (index: number, column: number) => {
    const node = api.current?.getDisplayedRowAtIndex(index);
    if (!onSelect || node?.data === undefined) return;
    node.setSelected(true, true);
    onSelect(node.data, column);
  };
  const columnAt = (id: string | undefined) => columnDefs.findIndex((column) => column.colId === id);

  return (
    <div className={headless ? 'grid headless' : 'grid'} role="group" aria-label={label}>
      <Problem error={error} retry={() => api.current?.refreshInfiniteCache()} />
      <AgGridReact<Row>
        theme={theme}
        styleNonce={nonce}
        rowModelType="infinite"
        datasource={datasource}
        cacheBlockSize={blockRows}
        maxBlocksInCache={20}
        blockLoadDebounceMillis={16}
        rowBuffer={6}
        columnDefs={columnDefs}
        defaultColDef={everyColumn}
        rowHeight={rowHeight}
        headerHeight={headless ? 0 : 32}
        rowSelection={oneRow}
        animateRows={false}
        enableCellTextSelection
        onGridReady={(event) => (api.current = event.api)}
        onModelUpdated={(event) => {
          api.current = event.api;
          if (selectFirst && event.api.getSelectedNodes().length === 0) select(0, 0);
        }}
        onCellFocused={({ rowIndex, column }) => {
          if (rowIndex !== null) select(rowIndex, columnAt(typeof column === 'string' ? column : column?.getColId()));
        }}
        // Tab leaves the grid; the arrow keys move within it.
        tabToNextCell={() => false}
        tabToNextHeader={() => false}
        onCellKeyDown={(pressed) => {
          const { event, data } = pressed;
          if (!(event instanceof KeyboardEvent) || data === undefined || !('column' in pressed)) return;
          const text = columns[columnAt(pressed.column.getColId())]?.text;
          if (!event.ctrlKey && !event.metaKey) onKey?.(data, event.key);
          else if (event.key === 'c' && text && getSelection()?.isCollapsed)
            void navigator.clipboard.writeText(text(data));
        }}
      />
    </div>
  );
}

/** A width that fits the heading and most of these texts. */
export function widthFor(heading: string, texts: string[]) {
  const longest = Math.max(heading.length, ...texts.map((text) => text.length));
  return Math.min(340, Math.max(72, Math.ceil(longest * 7.6) + 30));
}
