"""Write workbooks for tests. Each writer takes the rows of each sheet, and ranges to merge."""

import io

import odfdo
import openpyxl


def xlsx(sheets, merged=()):
    workbook, file = openpyxl.Workbook(), io.BytesIO()
    workbook.remove(workbook.active)
    for name, rows in sheets.items():
        sheet = workbook.create_sheet(name)
        for row in rows:
            sheet.append(row)
        for area in merged:
            sheet.merge_cells(area)
    workbook.save(file)
    return file.getvalue()


def ods(sheets, merged=()):
    document, file = odfdo.Document("spreadsheet"), io.BytesIO()
    document.body.clear()
    for name, rows in sheets.items():
        table = odfdo.Table(name)
        table.set_values(rows)
        for area in merged:
            table.set_span(area)
        document.body.append(table)
    document.save(file)
    return file.getvalue()


WRITERS = {"xlsx": xlsx, "ods": ods}
