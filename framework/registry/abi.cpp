#include "registry/abi.hpp"

#include "core/template.hpp"
#include "expr/expression.hpp"
#include "registry/library.hpp"

namespace clweave {
namespace {

thread_local std::optional<Error> last_error;

const StageOwner& owner(const clw_stage* stage) {
    return *static_cast<const StageOwner*>(stage->host_data);
}

// The SDK passes a null option for an exception that the plugin's author did not foresee. All
// plugins share this function, so only its caller's address tells whose fault that is.
clw_status fail(clw_status status, const char* option, const char* message) {
    const bool unforeseen = status != CLW_INVALID && option == nullptr;
    const auto file = unforeseen ? library_of(__builtin_return_address(0)) : "";
    const clw_status recorded =
        record_error(Error(status == CLW_INVALID ? CLW_INVALID : CLW_FAILED,
                           cat(text_or_empty(message), file.empty() ? "" : " (in " + file + ')'))
                         .at(text_or_empty(option)));
    return status == CLW_CLOSED ? status : recorded;
}

void warn_of(const clw_stage* stage, const char* message) {
    for_plugin([&] { owner(stage).warn(text_or_empty(message)); });
}

void reads_file(const clw_stage* stage, const char* path) {
    if (auto* files = owner(stage).files) {
        for_plugin([&] { files->emplace(text_or_empty(path)); });
    }
}

Levels levels_at(const clw_stage* stage, size_t port) {
    if (port >= stage->input_count) {
        throw failure("the plugin refers to input ", port, ", which the stage lacks");
    }
    return owner(stage).levels ? owner(stage).levels(port)
                               : Levels::of(static_cast<Dtype>(stage->inputs[port]->dtype));
}

clw_status input_levels(const clw_stage* stage, size_t port, const clw_levels** result) {
    return for_plugin([&] {
        thread_local clw_levels shown;
        shown = to_c(levels_at(stage, port));
        *result = &shown;
    });
}

clw_status render_template(const char* text, size_t count, const char* const* names,
                           const char* const* values, const char** result) {
    return for_plugin([&] {
        thread_local std::string rendered;
        std::vector<Hole> holes;
        for (size_t k = 0; k < count; ++k) {
            holes.emplace_back(names[k], values[k]);
        }
        rendered = fill_template(text, holes);
        *result = rendered.c_str();
    });
}

clw_status compile(const clw_stage* c, const char* option, const clw_array* output, clw_dtype dtype,
                   const clw_device* device, const clw_expression** result) {
    return for_plugin([&] {
        const Stage stage(*c);
        ExpressionScope scope{stage.input_names, {}, from_c(complete(output))};
        for (const ArrayType& input : stage.inputs) {
            scope.levels.push_back(levels_at(c, scope.dtypes.size()));
            scope.dtypes.push_back(input.dtype);
        }
        scope.cast = dtype < 0 ? std::nullopt : std::optional(static_cast<Dtype>(dtype));
        scope.has_float64 = device == nullptr || device->has_float64 != 0;
        scope.wide = c->wide != 0;
        thread_local Expression made;
        thread_local clw_expression shown;
        thread_local clw_levels levels;
        try {
            made = translate_expression(stage.text(option), scope);
        } catch (const Error& error) {
            throw error.at(option);
        }
        levels = to_c(made.levels);
        shown = {sizeof shown,
                 static_cast<clw_dtype>(made.dtype),
                 made.point.cost,
                 made.point.declarations.c_str(),
                 made.point.body.c_str(),
                 detail::text_or_null(made.point.failure),
                 made.lengths,
                 &levels};
        *result = &shown;
    });
}

const void* find_service(const clw_stage* stage, const char* name, size_t index) {
    return owner(stage).registry->service(name, index);
}

template <class C> auto copy_all(const C* const* items, size_t count, auto copy) {
    std::vector<decltype(copy(C{}))> copies;
    for (size_t k = 0; k < count; ++k) {
        copies.push_back(copy(complete(items[k])));
    }
    return copies;
}

std::vector<Table> copy_tables(const clw_table* const* tables, size_t count) {
    return copy_all(tables, count, [](const clw_table& table) { return copy_of(table); });
}

Port copy_port(const clw_port& c) {
    return {text_or_empty(c.name), text_or_empty(c.help), c.dtypes, c.presence};
}

Option copy_option(const clw_option& c) {
    if (c.type < 0 || c.type > CLW_OPTION_NUMBERS) {
        throw failure("the option '", text_or_empty(c.name), "' has the unknown type ", c.type);
    }
    return {text_or_empty(c.name),
            text_or_empty(c.help),
            c.type,
            c.required != 0,
            c.fallback != nullptr ? std::optional(from_c(*c.fallback)) : std::nullopt,
            c.has_range != 0 ? std::optional(Range{c.minimum, c.maximum}) : std::nullopt,
            {c.words, c.words + c.word_count}};
}

Hook copy_hook(const clw_hook& c) {
    if (c.rank < 1 || c.rank > CLW_MAX_RANK) {
        throw failure("a hook's view has rank ", c.rank, "; it must be 1 to 8");
    }
    return {c.is_output != 0, c.port, Shape(c.shape, c.shape + c.rank), std::max(c.width, 1)};
}

} // namespace

const clw_host& host_functions() {
    static const clw_host host{sizeof host, fail,         warn_of,    render_template,
                               compile,     find_service, reads_file, input_levels};
    return host;
}

clw_status record_error(Error error) { return last_error.emplace(std::move(error)).status; }

void throw_if_failed(clw_status status) {
    const auto error = std::exchange(last_error, std::nullopt);
    if (status != CLW_OK) {
        throw error.value_or(failure("the plugin failed with status ", status, " and no message"));
    }
}

clw_status for_plugin(const std::function<void()>& body) noexcept {
    try {
        body();
        return CLW_OK;
    } catch (const Error& error) {
        return record_error(error);
    } catch (const std::exception& error) {
        return record_error(failure(error.what()));
    }
}

Description copy_of(const clw_operation& c) {
    return {text_or_empty(c.name),
            text_or_empty(c.help),
            c.flags,
            copy_all(c.inputs, c.input_count, copy_port),
            copy_all(c.outputs, c.output_count, copy_port),
            copy_all(c.options, c.option_count, copy_option)};
}

Table copy_of(const clw_table& c) {
    Table table;
    table.dtype = static_cast<Dtype>(c.dtype);
    const auto* data = static_cast<const std::byte*>(c.data);
    table.data.assign(data, data + c.count * size_of(table.dtype));
    return table;
}

KernelSource copy_of(const clw_kernel& c) {
    const auto size = [&](int axis) { return std::max<int64_t>(c.group_size[axis], 1); };
    return {text_or_empty(c.name),       text_or_empty(c.source),
            {size(0), size(1), size(2)}, copy_all(c.hooks, c.hook_count, copy_hook),
            c.resident_groups,           {c.patches, c.patches + 2 * c.patch_count}};
}

Point copy_of(const clw_point& c) {
    return {c.form,
            c.cost,
            text_or_empty(c.declarations),
            text_or_empty(c.body),
            text_or_empty(c.scatter),
            text_or_empty(c.failure),
            copy_tables(c.tables, c.table_count),
            from_c(c.levels),
            c.overlap_hop};
}

Anchor copy_of(const clw_anchor& c) {
    return {c.inputs, c.outputs, std::max(c.reads, 1.0), c.in_order != 0};
}

Row copy_of(const clw_row& c) {
    return {c.lanes,
            std::max(c.input_run, 1),
            std::max(c.output_run, 1),
            c.registers,
            c.local_bytes,
            text_or_empty(c.declarations),
            text_or_empty(c.body),
            copy_tables(c.tables, c.table_count)};
}

Fold copy_of(const clw_fold& c) {
    return {c.count,
            std::max<int64_t>(c.leaf, 1),
            c.inner,
            text_or_empty(c.declarations),
            text_or_empty(c.first),
            text_or_empty(c.next)};
}

} // namespace clweave
