#include "report/page.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "report/draw/text.hpp"

namespace linden::report {
namespace {

constexpr std::string_view head = R"(<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<style>
body { margin: 0 auto; padding: 28px 20px; max-width: 1216px; background: #f4f6f5; color: #1f2a30;
       font: 15px/1.45 system-ui, sans-serif; overflow-wrap: anywhere }
h1 { margin: 0; font-size: 28px }
h1 span { margin-left: 10px; padding: 3px 12px; border-radius: 14px; font-size: 14px; vertical-align: 5px }
.good { background: #d7efe0; color: #14592f }
.bad { background: #fbdcd5; color: #8a2110 }
h2, summary { margin: 0 0 10px; font-size: 16px; font-weight: 600 }
details:not([open]) summary { margin: 0 }
code, pre { font: 13px/1.5 ui-monospace, monospace }
header code { display: block; margin: 6px 0 18px; color: #5b6770 }
pre { margin: 0; white-space: pre-wrap }
dl { display: flex; flex-wrap: wrap; gap: 12px; margin: 0 0 16px }
dl div { flex: 1 1 auto; padding: 10px 16px }
dt, figcaption, th { color: #5b6770; font-size: 13px; font-weight: normal }
dd { margin: 0; font-size: 20px; font-weight: 600 }
dl div, figure, section, details { background: #fff; border: 1px solid #dde3e1; border-radius: 8px }
figure, section, details { margin: 0 0 16px; padding: 16px 19px; break-inside: avoid }
.figures { display: grid; grid-template-columns: repeat(auto-fill, minmax(min(100%, 440px), 1fr)); gap: 0 16px }
figure { display: flex; flex-direction: column }
svg { display: block; width: 100%; margin: auto 0; overflow: visible }
figcaption { margin-top: 10px }
.notice { margin: 0 0 16px; padding: 10px 16px; background: #fdf3d7; border-left: 4px solid #e69f00 }
section { overflow-x: auto }
table { border-collapse: collapse; font-size: 14px; font-variant-numeric: tabular-nums; overflow-wrap: normal }
th, td { padding: 4px 22px 4px 0; border-bottom: 1px solid #e3e7e9; text-align: left }
.number { text-align: right; white-space: nowrap }
</style>
)";

}  // namespace

std::string displayed(const JsonEntry& value) {
  if (value.json().is_number()) return number_text(value.number_or_nan());
  if (value.is(Json::Type::boolean)) return value.boolean() ? "yes" : "no";
  std::string text = value.json().text();
  for (const JsonEntry& item : value.items()) {
    if (item)
      text += (text.empty() ? "" : ", ") + (item.key().empty() ? "" : item.key() + ' ') + displayed(item);
  }
  return text;
}

void Page::add_fact(std::string_view name, std::string_view value) {
  if (value.empty() || value == number_text(NAN)) return;
  facts_ += fmt::format("<div><dt>{}</dt><dd>{}</dd></div>\n", escaped(name), escaped(value));
}

void Page::add_notice(std::string_view text) {
  if (!text.empty()) notices_ += fmt::format("<p class=\"notice\">{}</p>\n", escaped(text));
}

void Page::add_figure(std::string_view title, std::string_view svg, std::string_view caption) {
  if (svg.empty()) return;
  figures_ += fmt::format("<figure><h2>{}</h2>\n{}\n<figcaption>{}</figcaption></figure>\n", escaped(title),
                          svg, escaped(caption));
}

void Page::add_table(std::string_view title, const JsonEntry& rows) {
  struct Column {
    std::string key;
    const char* style;
  };
  std::vector<Column> columns;
  for (const JsonEntry& row : rows.items()) {
    for (const JsonEntry& cell : row.items()) {
      if (!displayed(cell).empty() && std::ranges::find(columns, cell.key(), &Column::key) == columns.end())
        columns.push_back({cell.key(), std::isnan(cell.number_or_nan()) ? "" : R"( class="number")"});
    }
  }
  if (columns.empty()) return;
  const bool named = rows.is(Json::Type::object);
  sections_ += fmt::format("<section><h2>{}</h2><table>\n<tr>{}", escaped(title), named ? "<th>" : "");
  for (const Column& column : columns) {
    std::string name = column.key;
    std::ranges::replace(name, '_', ' ');
    sections_ += fmt::format("<th{}>{}", column.style, escaped(name));
  }
  for (const JsonEntry& row : rows.items()) {
    sections_ += named ? "\n<tr><td>" + escaped(row.key()) : "\n<tr>";
    for (const auto& [key, style] : columns)
      sections_ += fmt::format("<td{}>{}", style, escaped(displayed(row[key])));
  }
  sections_ += "\n</table></section>\n";
}

void Page::add_listing(std::string_view title, std::string_view text, bool folded) {
  if (text.empty()) return;
  sections_ += fmt::format("<details{}><summary>{}</summary><pre>{}</pre></details>\n", folded ? "" : " open",
                           escaped(title), escaped(text));
}

std::string Page::html(std::string_view title, std::string_view command_line, std::string_view verdict,
                       bool good) const {
  return fmt::format(
      "{0}<title>{2}</title>\n<header><h1>{1} <span class=\"{4}\">{3}</span></h1><code>{2}</code></header>\n"
      "{5}<dl>\n{6}</dl>\n<div class=\"figures\">\n{7}</div>\n{8}</html>\n",
      head, escaped(title), escaped(command_line), escaped(verdict), good ? "good" : "bad", notices_, facts_,
      figures_, sections_);
}

}  // namespace linden::report
