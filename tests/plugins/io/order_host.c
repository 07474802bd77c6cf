/* order_host PATH PLUGIN: prints what `read` says of the order of a file's axes. */
#include <clweave/abi/format.h>
#include <clweave/plugin.h>

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static clw_operation read_operation;
static const void* formats[64];
static size_t format_count;
static clw_array output;

static clw_status add_operation(clw_registrar* registrar, const clw_operation* operation) {
    if (strcmp(operation->name, "read") == 0) {
        read_operation = *operation;
    }
    return CLW_OK;
}

static clw_status add_service(clw_registrar* registrar, const char* name, const void* service) {
    formats[format_count++] = service;
    return CLW_OK;
}

static const void* find_service(const clw_stage* stage, const char* name, size_t index) {
    return strcmp(name, CLW_SERVICE_FORMAT) == 0 ? formats[index] : NULL;
}

static clw_status add_output(clw_outputs* outputs, const clw_array* array) {
    output = *array;
    return CLW_OK;
}

static clw_status fail(clw_status status, const char* option, const char* message) {
    fputs(message, stderr);
    exit(1);
}

static void ignore(const clw_stage* stage, const char* text) {}

int main(int count, char** arguments) {
    const clw_host host = {sizeof host, fail, ignore, NULL, NULL, find_service, ignore};
    clw_registrar registrar = {sizeof registrar, NULL, add_operation, add_service};
    clw_plugin_entry* entry = dlsym(dlopen(arguments[2], RTLD_NOW), CLW_PLUGIN_SYMBOL);
    entry()->load(&host, &registrar);
    const clw_value path = {sizeof path, CLW_VALUE_TEXT, .text = arguments[1]};
    const clw_value* const items[] = {&path};
    const char* const keys[] = {"path"};
    const clw_value options = {sizeof options, CLW_VALUE_MAP, .count = 1, .items = items,
                               .keys = keys};
    clw_stage stage = {sizeof stage, .user = read_operation.user, .options = &options};
    read_operation.infer(&stage, &(clw_outputs){sizeof(clw_outputs), NULL, add_output});
    stage.output_count = 1;
    stage.outputs = (const clw_array*[]){&output};

    const clw_order* order = read_operation.extension(stage.user, CLW_EXTENSION_ORDER);
    int32_t axes[CLW_MAX_RANK] = {0, 1, 2, 3, 4, 5, 6, 7};
    order->axes(&stage, axes);
    for (int axis = 0; axis < output.rank; ++axis) {
        printf("%d ", axes[axis]);
    }
    return 0;
}
