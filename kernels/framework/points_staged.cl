    local {{type}} {{tile}}[{{places}}];
    const uint {{tile}}_pitches[RANK] = { {{pitches}} };
    {
        const uint steps[RANK] = { {{steps}} };
        {{type}} values[SHARE];
#pragma unroll
        for (int j = 0; j < SHARE; ++j) {
            const element_t element = element_of(&box, j, steps);
            values[j] = 0;
            if (element.inside) values[j] = {{value}};
        }
#pragma unroll
        for (int j = 0; j < SHARE; ++j) {
            const element_t element = element_of(&box, j, steps);
            if (element.in_box) {{tile}}[place_of(&element, {{tile}}_pitches)] = values[j];
        }
    }
