// Generated from the OpenAPI document by `npm run generate`.

export interface paths {
    "/api/v1/alerts": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** List the alerts that are firing, oldest first */
        get: {
            parameters: {
                query?: never;
                header?: never;
                path?: never;
                cookie?: never;
            };
            requestBody?: never;
            responses: {
                /** @description Done */
                200: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": {
                            Alerts: {
                                Cause: string;
                                Delivered: boolean;
                                Id: string;
                                Owner?: string | null;
                                Pipeline?: string | null;
                                Route: string;
                                Since: string;
                                Status: string;
                                Summary: string;
                                Table?: string | null;
                                Topic?: string | null;
                                Until?: string | null;
                            }[];
                        };
                    };
                };
                default: components["responses"]["Failure"];
            };
        };
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/apply": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** Make what exists follow declarations */
        post: {
            parameters: {
                query?: never;
                header?: never;
                path?: never;
                cookie?: never;
            };
            requestBody?: {
                content: {
                    "application/json": {
                        AllowDestroy?: boolean | null;
                        Documents?: {
                            File?: string | null;
                            Kind: string;
                            Line?: number | null;
                            Lines?: Record<string, unknown> | null;
                            Name: string;
                            Spec: Record<string, unknown>;
                        }[];
                        Prune?: boolean | null;
                        Set?: string | null;
                    };
                };
            };
            responses: {
                /** @description Done */
                200: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": {
                            Changes: {
                                Action: string;
                                Differences: {
                                    Destroys: boolean;
                                    Text: string;
                                }[];
                                Drift: boolean;
                                Kind: string;
                                Name: string;
                                Place?: string | null;
                            }[];
                            Unchanged: number;
                        };
                    };
                };
                default: components["responses"]["Failure"];
            };
        };
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/audit": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** List changes, newest first */
        get: {
            parameters: {
                query?: {
                    before?: number;
                    limit?: number;
                    table?: string;
                };
                header?: never;
                path?: never;
                cookie?: never;
            };
            requestBody?: never;
            responses: {
                /** @description Done */
                200: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": {
                            Entries: {
                                Action: string;
                                Detail: string;
                                Id: number;
                                Namespace?: string | null;
                                Principal: string;
                                Table?: string | null;
                                Time: string;
                            }[];
                        };
                    };
                };
                default: components["responses"]["Failure"];
            };
        };
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/catalogs": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** List the attached catalogs */
        get: {
            parameters: {
                query?: never;
                header?: never;
                path?: never;
                cookie?: never;
            };
            requestBody?: never;
            responses: {
                /** @description Done */
                200: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": {
                            Catalogs: {
                                Error?: string | null;
                                Name: string;
                                Reachable: boolean;
                                Tables: number;
                                Type: string;
                                Uri?: string | null;
                                Writable: boolean;
                            }[];
                        };
                    };
                };
                default: components["responses"]["Failure"];
            };
        };
        put?: never;
        /** Attach a catalog */
        post: {
            parameters: {
                query?: never;
                header?: never;
                path?: never;
                cookie?: never;
            };
            requestBody?: {
                content: {
                    "application/json": {
                        CaFile?: string | null;
                        CatalogId?: string | null;
                        Credential?: Record<string, unknown> | null;
                        DeletionDelay?: string | null;
                        Locations?: string | null;
                        Name?: string | null;
                        OauthUri?: string | null;
                        RefreshInterval?: string | null;
                        Region?: string | null;
                        Scope?: string | null;
                        SigningName?: string | null;
                        Token?: Record<string, unknown> | null;
                        Type: string;
                        Uri?: string | null;
                        Warehouse?: string | null;
                        Writable?: boolean | null;
                    };
                };
            };
            responses: {
                /** @description Done */
                201: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": {
                            Error?: string | null;
                            Name: string;
                            Reachable: boolean;
                            Tables: number;
                            Type: string;
                            Uri?: string | null;
                            Writable: boolean;
                        };
                    };
                };
                default: components["responses"]["Failure"];
            };
        };
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/catalogs/{name}": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        /** Attach a catalog, or replace its settings */
        put: {
            parameters: {
                query?: never;
                header?: never;
                path: {
                    name: string;
                };
                cookie?: never;
            };
            requestBody?: {
                content: {
                    "application/json": {
                        CaFile?: string | null;
                        CatalogId?: string | null;
                        Credential?: Record<string, unknown> | null;
                        DeletionDelay?: string | null;
                        Locations?: string | null;
                        Name?: string | null;
                        OauthUri?: string | null;
                        RefreshInterval?: string | null;
                        Region?: string | null;
                        Scope?: string | null;
                        SigningName?: string | null;
                        Token?: Record<string, unknown> | null;
                        Type: string;
                        Uri?: string | null;
                        Warehouse?: string | null;
                        Writable?: boolean | null;
                    };
                };
            };
            responses: {
                /** @description Done */
                200: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": {
                            Error?: string | null;
                            Name: string;
                            Reachable: boolean;
                            Tables: number;
                            Type: string;
                            Uri?: string | null;
                            Writable: boolean;
                        };
                    };
                };
                default: components["responses"]["Failure"];
            };
        };
        post?: never;
        /** Detach a catalog; its tables stay */
        delete: {
            parameters: {
                query?: never;
                header?: never;
                path: {
                    name: string;
                };
                cookie?: never;
            };
            requestBody?: never;
            responses: {
                /** @description Done */
                204: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content?: never;
                };
                default: components["responses"]["Failure"];
            };
        };
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/compare": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** Compare the rows of two tables */
        post: {
            parameters: {
                query?: never;
                header?: never;
                path?: never;
                cookie?: never;
            };
            requestBody?: {
                content: {
                    "application/json": {
                        By?: string[];
                        Columns?: string[];
                        Key?: string[];
                        Left: string;
                        LeftSelect?: string | null;
                        Map?: Record<string, unknown> | null;
                        Right: string;
                        RightSelect?: string | null;
                        Samples?: number | null;
                        Where?: string | null;
                    };
                };
            };
            responses: {
                /** @description Done */
                200: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": {
                            AbsentColumns: string[];
                            Changed: number;
                            Columns: {
                                LeftChecksum: string;
                                LeftType: string;
                                Name: string;
                                RightChecksum: string;
                                RightType: string;
                            }[];
                            DifferingPartitions: {
                                Columns: string[];
                                LeftChecksum: string;
                                LeftRows: number;
                                Name: string;
                                RightChecksum: string;
                                RightRows: number;
                            }[];
                            Duplicate: number;
                            Equal: boolean;
                            Extra: number;
                            Key: string[];
                            LeftRows: number;
                            Missing: number;
                            Partitions: number;
                            RightRows: number;
                            Samples: {
                                Kind: string;
                                LeftRows: number;
                                RightRows: number;
                                Values: {
                                    Column: string;
                                    Left?: string | null;
                                    Right?: string | null;
                                }[];
                            }[];
                        };
                    };
                };
                default: components["responses"]["Failure"];
            };
        };
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/datasets": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** List datasets by name */
        get: {
            parameters: {
                query?: {
                    after?: string;
                    limit?: number;
                    namespace?: string;
                    owner?: string;
                    sensitivity?: string;
                };
                header?: never;
                path?: never;
                cookie?: never;
            };
            requestBody?: never;
            responses: {
                /** @description Done */
                200: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": {
                            Datasets: {
                                Format?: string | null;
                                Id?: string | null;
                                Location?: string | null;
                                Name: string;
                                Owner?: string | null;
                                Sensitivity?: string | null;
                            }[];
                            NextAfter?: string | null;
                        };
                    };
                };
                default: components["responses"]["Failure"];
            };
        };
        put?: never;
        /** Create a dataset from a payload, a template, or both */
        post: {
            parameters: {
                query?: never;
                header?: never;
                path?: never;
                cookie?: never;
            };
            requestBody?: {
                content: {
                    "application/json": {
                        ClusterBy?: string[];
                        Columns?: {
                            Comment?: string | null;
                            Name: string;
                            Required?: boolean | null;
                            Type: string;
                        }[];
                        Format?: string | null;
                        Name: string;
                        Optimizers?: {
                            Configuration?: Record<string, unknown> | null;
                            Enabled?: boolean | null;
                            Type: string;
                        }[];
                        Owner?: string | null;
                        Partitions?: {
                            ColumnName: string;
                            Transformation?: string | null;
                            TransformationInput?: number | null;
                        }[];
                        Properties?: Record<string, unknown> | null;
                        Sensitivity?: string | null;
                        Template?: string | null;
                    };
                };
            };
            responses: {
                /** @description Done */
                201: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": {
                            ClusterBy: string[];
                            Columns: {
                                Comment?: string | null;
                                Name: string;
                                Required?: boolean | null;
                                Type: string;
                            }[];
                            Format?: string | null;
                            Id: string;
                            Location: string;
                            Name: string;
                            Optimizers: {
                                Configuration?: Record<string, unknown> | null;
                                Enabled?: boolean | null;
                                Type: string;
                            }[];
                            Owner?: string | null;
                            Partitions: {
                                ColumnName: string;
                                Transformation?: string | null;
                                TransformationInput?: number | null;
                            }[];
                            Properties?: Record<string, unknown> | null;
                            Sensitivity?: string | null;
                        };
                    };
                };
                default: components["responses"]["Failure"];
            };
        };
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/datasets/{id}": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** Get a dataset */
        get: {
            parameters: {
                query?: never;
                header?: never;
                path: {
                    id: string;
                };
                cookie?: never;
            };
            requestBody?: never;
            responses: {
                /** @description Done */
                200: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": {
                            ClusterBy: string[];
                            Columns: {
                                Comment?: string | null;
                                Name: string;
                                Required?: boolean | null;
                                Type: string;
                            }[];
                            Format?: string | null;
                            Id: string;
                            Location: string;
                            Name: string;
                            Optimizers: {
                                Configuration?: Record<string, unknown> | null;
                                Enabled?: boolean | null;
                                Type: string;
                            }[];
                            Owner?: string | null;
                            Partitions: {
                                ColumnName: string;
                                Transformation?: string | null;
                                TransformationInput?: number | null;
                            }[];
                            Properties?: Record<string, unknown> | null;
                            Sensitivity?: string | null;
                        };
                    };
                };
                default: components["responses"]["Failure"];
            };
        };
        /** Change the given fields of a dataset; null resets one */
        put: {
            parameters: {
                query?: {
                    "allow-destroy"?: boolean;
                };
                header?: never;
                path: {
                    id: string;
                };
                cookie?: never;
            };
            requestBody?: {
                content: {
                    "application/json": {
                        ClusterBy?: string[];
                        Columns?: {
                            Comment?: string | null;
                            Name: string;
                            Required?: boolean | null;
                            Type: string;
                        }[];
                        Format?: string | null;
                        Optimizers?: {
                            Configuration?: Record<string, unknown> | null;
                            Enabled?: boolean | null;
                            Type: string;
                        }[];
                        Owner?: string | null;
                        Partitions?: {
                            ColumnName: string;
                            Transformation?: string | null;
                            TransformationInput?: number | null;
                        }[];
                        Properties?: Record<string, unknown> | null;
                        Sensitivity?: string | null;
                        Template?: string | null;
                    };
                };
            };
            responses: {
                /** @description Done */
                200: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": {
                            ClusterBy: string[];
                            Columns: {
                                Comment?: string | null;
                                Name: string;
                                Required?: boolean | null;
                                Type: string;
                            }[];
                            Format?: string | null;
                            Id: string;
                            Location: string;
                            Name: string;
                            Optimizers: {
                                Configuration?: Record<string, unknown> | null;
                                Enabled?: boolean | null;
                                Type: string;
                            }[];
                            Owner?: string | null;
                            Partitions: {
                                ColumnName: string;
                                Transformation?: string | null;
                                TransformationInput?: number | null;
                            }[];
                            Properties?: Record<string, unknown> | null;
                            Sensitivity?: string | null;
                        };
                    };
                };
                default: components["responses"]["Failure"];
            };
        };
        post?: never;
        /** Drop a dataset, and with purge its files */
        delete: {
            parameters: {
                query?: {
                    purge?: boolean;
                };
                header?: never;
                path: {
                    id: string;
                };
                cookie?: never;
            };
            requestBody?: never;
            responses: {
                /** @description Done */
                204: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content?: never;
                };
                default: components["responses"]["Failure"];
            };
        };
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/datasets/{id}/adopt": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** Make a folder of Parquet files a table, in place */
        post: {
            parameters: {
                query?: never;
                header?: never;
                path: {
                    id: string;
                };
                cookie?: never;
            };
            requestBody?: {
                content: {
                    "application/json": {
                        DryRun?: boolean | null;
                        From: string;
                        Properties?: Record<string, unknown> | null;
                        Types?: Record<string, unknown> | null;
                    };
                };
            };
            responses: {
                /** @description Done */
                200: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": {
                            Bytes: number;
                            Columns: {
                                Name: string;
                                Type: string;
                            }[];
                            Files: number;
                            Format: string;
                            Location: string;
                            PartitionedBy: string[];
                            Partitions: number;
                            Rows: number;
                            Table: string;
                        };
                    };
                };
                default: components["responses"]["Failure"];
            };
        };
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/datasets/{id}/backfill": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** Load history up to a boundary, or go on with that */
        post: {
            parameters: {
                query?: never;
                header?: never;
                path: {
                    id: string;
                };
                cookie?: never;
            };
            requestBody?: {
                content: {
                    "application/json": {
                        Column: string;
                        From?: string | null;
                        Key?: string[];
                        MaxPieces?: number | null;
                        PieceRows?: number | null;
                        Select?: string | null;
                        Until?: string | null;
                        WaitSeconds?: number | null;
                    };
                };
            };
            responses: {
                /** @description Done */
                200: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": {
                            Complete: boolean;
                            Pieces: number;
                            Resumed: boolean;
                            Rows: number;
                            Table: string;
                            TotalRows: number;
                            Until: string;
                            Warnings: string[];
                        };
                    };
                };
                default: components["responses"]["Failure"];
            };
        };
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/datasets/{id}/check": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** Verify that every retained snapshot is whole */
        post: {
            parameters: {
                query?: never;
                header?: never;
                path: {
                    id: string;
                };
                cookie?: never;
            };
            requestBody?: {
                content: {
                    "application/json": {
                        Deep?: boolean | null;
                    };
                };
            };
            responses: {
                /** @description Done */
                200: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": {
                            Faults: string[];
                            Files: number;
                            Snapshots: number;
                        };
                    };
                };
                default: components["responses"]["Failure"];
            };
        };
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/datasets/{id}/data-files": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** List a table's data files */
        get: {
            parameters: {
                query?: {
                    limit?: number;
                    offset?: number;
                    partition?: string;
                    sort?: string;
                };
                header?: never;
                path: {
                    id: string;
                };
                cookie?: never;
            };
            requestBody?: never;
            responses: {
                /** @description Done */
                200: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": {
                            Files: {
                                Bytes: number;
                                DeleteFiles: number;
                                Partition: string;
                                Path: string;
                                Rows: number;
                            }[];
                            Total: number;
                        };
                    };
                };
                default: components["responses"]["Failure"];
            };
        };
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/datasets/{id}/erase": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** Remove rows physically, history included */
        post: {
            parameters: {
                query?: never;
                header?: never;
                path: {
                    id: string;
                };
                cookie?: never;
            };
            requestBody?: {
                content: {
                    "application/json": {
                        DropRefs?: boolean | null;
                        DryRun?: boolean | null;
                        Where: string;
                    };
                };
            };
            responses: {
                /** @description Done */
                200: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": {
                            DryRun: boolean;
                            FilesDeleted: number;
                            FilesRewritten: number;
                            RefsDropped: string[];
                            Remaining: {
                                Kind: string;
                                Name: string;
                                Remedy: string;
                            }[];
                            Rows?: number | null;
                            SnapshotsExpired: number;
                        };
                    };
                };
                default: components["responses"]["Failure"];
            };
        };
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/datasets/{id}/files": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** List the uploaded files, newest first */
        get: {
            parameters: {
                query?: {
                    before?: number;
                    limit?: number;
                    status?: string;
                };
                header?: never;
                path: {
                    id: string;
                };
                cookie?: never;
            };
            requestBody?: never;
            responses: {
                /** @description Done */
                200: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": {
                            Files: {
                                Error?: string | null;
                                Id: string;
                                Line?: number | null;
                                Name: string;
                                Principal: string;
                                Rows?: number | null;
                                Size: number;
                                SnapshotId?: string | null;
                                Status: string;
                                UploadTime: string;
                            }[];
                            NextBefore?: number | null;
                        };
                    };
                };
                default: components["responses"]["Failure"];
            };
        };
        put?: never;
        /** Upload a file, which waits as pending */
        post: {
            parameters: {
                query?: {
                    name?: string;
                };
                header?: never;
                path: {
                    id: string;
                };
                cookie?: never;
            };
            requestBody?: {
                content: {
                    "application/octet-stream": string;
                };
            };
            responses: {
                /** @description Done */
                201: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": {
                            Error?: string | null;
                            Id: string;
                            Line?: number | null;
                            Name: string;
                            Principal: string;
                            Rows?: number | null;
                            Size: number;
                            SnapshotId?: string | null;
                            Status: string;
                            UploadTime: string;
                        };
                    };
                };
                default: components["responses"]["Failure"];
            };
        };
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/datasets/{id}/files/process": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** Load files in one commit */
        post: {
            parameters: {
                query?: never;
                header?: never;
                path: {
                    id: string;
                };
                cookie?: never;
            };
            requestBody?: {
                content: {
                    "application/json": {
                        DateOrder?: string | null;
                        Decimal?: string | null;
                        Delimiter?: string | null;
                        Encoding?: string | null;
                        FileIds?: string[];
                        IgnoreExtraColumns?: boolean | null;
                        Input?: string | null;
                        Mode?: string | null;
                        NoHeader?: boolean | null;
                        Nulls?: string[];
                        Skip?: number | null;
                    };
                };
            };
            responses: {
                /** @description Done */
                200: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": {
                            Files: {
                                Error?: string | null;
                                Id: string;
                                Line?: number | null;
                                Name: string;
                                Principal: string;
                                Rows?: number | null;
                                Size: number;
                                SnapshotId?: string | null;
                                Status: string;
                                UploadTime: string;
                            }[];
                        };
                    };
                };
                default: components["responses"]["Failure"];
            };
        };
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/datasets/{id}/files/{file}": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** Get an uploaded file's status */
        get: {
            parameters: {
                query?: never;
                header?: never;
                path: {
                    id: string;
                    file: string;
                };
                cookie?: never;
            };
            requestBody?: never;
            responses: {
                /** @description Done */
                200: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": {
                            Error?: string | null;
                            Id: string;
                            Line?: number | null;
                            Name: string;
                            Principal: string;
                            Rows?: number | null;
                            Size: number;
                            SnapshotId?: string | null;
                            Status: string;
                            UploadTime: string;
                        };
                    };
                };
                default: components["responses"]["Failure"];
            };
        };
        put?: never;
        post?: never;
        /** Delete a file that is pending or has failed */
        delete: {
            parameters: {
                query?: never;
                header?: never;
                path: {
                    id: string;
                    file: string;
                };
                cookie?: never;
            };
            requestBody?: never;
            responses: {
                /** @description Done */
                204: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content?: never;
                };
                default: components["responses"]["Failure"];
            };
        };
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/datasets/{id}/grants": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** List the grants that reach a table */
        get: {
            parameters: {
                query?: never;
                header?: never;
                path: {
                    id: string;
                };
                cookie?: never;
            };
            requestBody?: never;
            responses: {
                /** @description Done */
                200: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": {
                            Grants: {
                                Namespace?: string | null;
                                Privilege: string;
                                Role: string;
                                Table?: string | null;
                            }[];
                        };
                    };
                };
                default: components["responses"]["Failure"];
            };
        };
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/datasets/{id}/health": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** Get a table's findings, with their remedies */
        get: {
            parameters: {
                query?: never;
                header?: never;
                path: {
                    id: string;
                };
                cookie?: never;
            };
            requestBody?: never;
            responses: {
                /** @description Done */
                200: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": {
                            Bytes: number;
                            ClusteringOverlap?: number | null;
                            DataFiles: number;
                            DeleteBurden: number;
                            DeleteFiles: number;
                            Findings: {
                                Action?: {
                                    Body: Record<string, unknown>;
                                    Effect: string;
                                    HasDryRun: boolean;
                                    Label: string;
                                    Method: string;
                                    OnWarehouse: boolean;
                                    Path: string;
                                    Privilege: string;
                                } | null;
                                Check: string;
                                Message: string;
                                Remedy: string;
                                Severity: string;
                            }[];
                            LastWriteTime?: string | null;
                            Manifests: number;
                            PartitionSkew: number;
                            Partitions: number;
                            Rows: number;
                            SmallFileShare: number;
                            SmallFiles: number;
                            Snapshots: number;
                            Table: string;
                        };
                    };
                };
                default: components["responses"]["Failure"];
            };
        };
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/datasets/{id}/layout": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** Count a table's data files by size */
        get: {
            parameters: {
                query?: never;
                header?: never;
                path: {
                    id: string;
                };
                cookie?: never;
            };
            requestBody?: never;
            responses: {
                /** @description Done */
                200: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": {
                            Histogram: {
                                Bytes: number;
                                Files: number;
                                From: number;
                                To?: number | null;
                            }[];
                            SmallBelow: number;
                            TargetFileSize: number;
                        };
                    };
                };
                default: components["responses"]["Failure"];
            };
        };
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/datasets/{id}/maintenance/pause": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** Stop all rewriting, deletion and moves */
        post: {
            parameters: {
                query?: never;
                header?: never;
                path: {
                    id: string;
                };
                cookie?: never;
            };
            requestBody?: never;
            responses: {
                /** @description Done */
                200: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": {
                            Paused: boolean;
                            PausedOn?: string | null;
                        };
                    };
                };
                default: components["responses"]["Failure"];
            };
        };
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/datasets/{id}/maintenance/resume": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** Let them go on */
        post: {
            parameters: {
                query?: never;
                header?: never;
                path: {
                    id: string;
                };
                cookie?: never;
            };
            requestBody?: never;
            responses: {
                /** @description Done */
                200: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": {
                            Paused: boolean;
                            PausedOn?: string | null;
                        };
                    };
                };
                default: components["responses"]["Failure"];
            };
        };
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/datasets/{id}/optimize": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** Compact a table now */
        post: {
            parameters: {
                query?: never;
                header?: never;
                path: {
                    id: string;
                };
                cookie?: never;
            };
            requestBody?: {
                content: {
                    "application/json": {
                        By?: string | null;
                        DryRun?: boolean | null;
                        Executor?: string | null;
                        Full?: boolean | null;
                        IncludeCold?: boolean | null;
                        Strategy?: string | null;
                        Where?: string | null;
                    };
                };
            };
            responses: {
                /** @description Done */
                200: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": {
                            AddedMonthlyCost: number;
                            BytesIn: number;
                            BytesOut: number;
                            ColdBytesIncluded: number;
                            ColdBytesSkipped: number;
                            ColdFilesIncluded: number;
                            ColdFilesSkipped: number;
                            Commits: number;
                            Conflicts: number;
                            EarlyDeletionCost: number;
                            FilesIn: number;
                            FilesOut: number;
                            Groups: {
                                Bytes: number;
                                Files: number;
                                Partition: string;
                                Reason: string;
                            }[];
                            MetadataRewrite?: string | null;
                            PageSpliceBytes: number;
                            RetrievalCost: number;
                            RewriteBytes: number;
                            RowGroupSpliceBytes: number;
                            SparkTasks: number;
                            Strategy: string;
                            Warning?: string | null;
                        };
                    };
                };
                default: components["responses"]["Failure"];
            };
        };
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/datasets/{id}/optimizers": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** Get one optimizer's effective settings, or without a type all as Optimizers */
        get: {
            parameters: {
                query?: {
                    type?: string;
                };
                header?: never;
                path: {
                    id: string;
                };
                cookie?: never;
            };
            requestBody?: never;
            responses: {
                /** @description Done */
                200: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": Record<string, unknown>;
                    };
                };
                default: components["responses"]["Failure"];
            };
        };
        /** Change the given fields of an optimizer; null resets one */
        put: {
            parameters: {
                query?: {
                    type?: string;
                };
                header?: never;
                path: {
                    id: string;
                };
                cookie?: never;
            };
            requestBody?: {
                content: {
                    "application/json": {
                        Configuration?: Record<string, unknown> | null;
                        Enabled?: boolean | null;
                    };
                };
            };
            responses: {
                /** @description Done */
                200: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": {
                            Configuration: Record<string, unknown>;
                            Enabled: boolean;
                            Paused: boolean;
                            Source: string;
                            Sources: Record<string, unknown>;
                            Type: string;
                            Warnings: string[];
                        };
                    };
                };
                default: components["responses"]["Failure"];
            };
        };
        /** Create an optimizer */
        post: {
            parameters: {
                query?: {
                    type?: string;
                };
                header?: never;
                path: {
                    id: string;
                };
                cookie?: never;
            };
            requestBody?: {
                content: {
                    "application/json": {
                        Configuration?: Record<string, unknown> | null;
                        Enabled?: boolean | null;
                    };
                };
            };
            responses: {
                /** @description Done */
                201: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": {
                            Configuration: Record<string, unknown>;
                            Enabled: boolean;
                            Paused: boolean;
                            Source: string;
                            Sources: Record<string, unknown>;
                            Type: string;
                            Warnings: string[];
                        };
                    };
                };
                default: components["responses"]["Failure"];
            };
        };
        /** Turn an optimizer off, or with inherit forget its settings */
        delete: {
            parameters: {
                query?: {
                    inherit?: boolean;
                    type?: string;
                };
                header?: never;
                path: {
                    id: string;
                };
                cookie?: never;
            };
            requestBody?: never;
            responses: {
                /** @description Done */
                204: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content?: never;
                };
                default: components["responses"]["Failure"];
            };
        };
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/datasets/{id}/optimizers/runs": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** List runs, newest first */
        get: {
            parameters: {
                query?: {
                    before?: number;
                    limit?: number;
                    status?: string;
                    type?: string;
                };
                header?: never;
                path: {
                    id: string;
                };
                cookie?: never;
            };
            requestBody?: never;
            responses: {
                /** @description Done */
                200: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": {
                            NextBefore?: number | null;
                            Runs: {
                                BytesIn: number;
                                BytesOut: number;
                                EndTime?: string | null;
                                Error?: string | null;
                                FilesIn: number;
                                FilesOut: number;
                                Id: number;
                                Reason: string;
                                SnapshotsExpired: number;
                                StartTime: string;
                                Status: string;
                                Trigger: string;
                                Type: string;
                            }[];
                        };
                    };
                };
                default: components["responses"]["Failure"];
            };
        };
        put?: never;
        /** Run an optimizer now, and wait for it */
        post: {
            parameters: {
                query?: {
                    type?: string;
                };
                header?: never;
                path: {
                    id: string;
                };
                cookie?: never;
            };
            requestBody?: never;
            responses: {
                /** @description Done */
                200: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": {
                            BytesIn: number;
                            BytesOut: number;
                            EndTime?: string | null;
                            Error?: string | null;
                            FilesIn: number;
                            FilesOut: number;
                            Id: number;
                            Reason: string;
                            SnapshotsExpired: number;
                            StartTime: string;
                            Status: string;
                            Trigger: string;
                            Type: string;
                        };
                    };
                };
                default: components["responses"]["Failure"];
            };
        };
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/datasets/{id}/partitions": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** List a table's partitions */
        get: {
            parameters: {
                query?: {
                    limit?: number;
                    offset?: number;
                    sort?: string;
                };
                header?: never;
                path: {
                    id: string;
                };
                cookie?: never;
            };
            requestBody?: never;
            responses: {
                /** @description Done */
                200: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": {
                            Fields: string[];
                            Partitions: {
                                Bytes: number;
                                DeleteFiles: number;
                                Files: number;
                                Name: string;
                                Rows: number;
                                SmallFiles: number;
                                Values: string[];
                            }[];
                            Total: number;
                        };
                    };
                };
                default: components["responses"]["Failure"];
            };
        };
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/datasets/{id}/register": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** Add an existing table */
        post: {
            parameters: {
                query?: never;
                header?: never;
                path: {
                    id: string;
                };
                cookie?: never;
            };
            requestBody?: {
                content: {
                    "application/json": {
                        Location: string;
                        Moved?: boolean | null;
                        Replace?: boolean | null;
                        TakeOver?: boolean | null;
                    };
                };
            };
            responses: {
                /** @description Done */
                200: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": {
                            MetadataLocation: string;
                            Namespace: string;
                            ReadOnly: boolean;
                            Table: string;
                        };
                    };
                };
                default: components["responses"]["Failure"];
            };
        };
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/datasets/{id}/reports": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** List the metrics that engines have reported, newest first */
        get: {
            parameters: {
                query?: {
                    before?: number;
                    limit?: number;
                };
                header?: never;
                path: {
                    id: string;
                };
                cookie?: never;
            };
            requestBody?: never;
            responses: {
                /** @description Done */
                200: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": {
                            Reports: {
                                Id: number;
                                Principal: string;
                                Report: Record<string, unknown>;
                                Time: string;
                            }[];
                        };
                    };
                };
                default: components["responses"]["Failure"];
            };
        };
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/datasets/{id}/rewrite": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** Copy files or a table into this new table */
        post: {
            parameters: {
                query?: never;
                header?: never;
                path: {
                    id: string;
                };
                cookie?: never;
            };
            requestBody?: {
                content: {
                    "application/json": {
                        ClusterBy?: string[];
                        DryRun?: boolean | null;
                        Format?: string | null;
                        From?: string | null;
                        PartitionBy?: string[];
                        Properties?: Record<string, unknown> | null;
                        Select?: string | null;
                    };
                };
            };
            responses: {
                /** @description Done */
                200: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": {
                            Columns: {
                                Name: string;
                                Type: string;
                            }[];
                            Files: number;
                            Format: string;
                            Location: string;
                            PartitionedBy: string[];
                            Rows: number;
                            Table: string;
                        };
                    };
                };
                default: components["responses"]["Failure"];
            };
        };
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/datasets/{id}/schemas": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** List the schemas that a table has had, oldest first */
        get: {
            parameters: {
                query?: never;
                header?: never;
                path: {
                    id: string;
                };
                cookie?: never;
            };
            requestBody?: never;
            responses: {
                /** @description Done */
                200: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": {
                            Schemas: {
                                Columns: {
                                    Comment?: string | null;
                                    Name: string;
                                    Required: boolean;
                                    Type: string;
                                }[];
                                FirstSnapshotId?: string | null;
                                IsCurrent: boolean;
                                Time?: string | null;
                                Version: number;
                            }[];
                        };
                    };
                };
                default: components["responses"]["Failure"];
            };
        };
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/datasets/{id}/schemas/diff": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** Compare the schemas of two snapshots */
        get: {
            parameters: {
                query?: {
                    from?: string;
                    to?: string;
                };
                header?: never;
                path: {
                    id: string;
                };
                cookie?: never;
            };
            requestBody?: never;
            responses: {
                /** @description Done */
                200: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": {
                            Changes: {
                                After?: string | null;
                                Before?: string | null;
                                Column: string;
                                Kind: string;
                            }[];
                        };
                    };
                };
                default: components["responses"]["Failure"];
            };
        };
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/datasets/{id}/snapshots": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** List a table's snapshots, newest first, with its branches and tags */
        get: {
            parameters: {
                query?: {
                    limit?: number;
                    offset?: number;
                };
                header?: never;
                path: {
                    id: string;
                };
                cookie?: never;
            };
            requestBody?: never;
            responses: {
                /** @description Done */
                200: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": {
                            Refs: {
                                Name: string;
                                SnapshotId: string;
                                Type: string;
                            }[];
                            Snapshots: {
                                Id: string;
                                IsCurrent: boolean;
                                IsOnMain: boolean;
                                Operation: string;
                                ParentId?: string | null;
                                Summary: Record<string, unknown>;
                                Time: string;
                            }[];
                            Total: number;
                        };
                    };
                };
                default: components["responses"]["Failure"];
            };
        };
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/datasets/{id}/tiers": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** Get a table's files, bytes and cost by tier */
        get: {
            parameters: {
                query?: never;
                header?: never;
                path: {
                    id: string;
                };
                cookie?: never;
            };
            requestBody?: never;
            responses: {
                /** @description Done */
                200: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": {
                            Bytes: number;
                            EarlyDeletionCost: number;
                            Estimated: boolean;
                            Files: number;
                            History: {
                                Bytes: number;
                                EarlyDeletionCost: number;
                                Estimated: boolean;
                                Files: number;
                                MonitoringCost: number;
                                MonthlyCost: number;
                                MonthlySavings: number;
                                RetrievalCost: number;
                            };
                            Mode: string;
                            MonitoringCost: number;
                            MonthlyCost: number;
                            MonthlySavings: number;
                            RetrievalCost: number;
                            Table: string;
                            Tiers: {
                                Bytes: number;
                                EarlyDeletionCost: number;
                                Estimated: boolean;
                                Files: number;
                                MonitoringCost: number;
                                MonthlyCost: number;
                                MonthlySavings: number;
                                RetrievalCost: number;
                                Tier: string;
                            }[];
                        };
                    };
                };
                default: components["responses"]["Failure"];
            };
        };
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/datasets/{id}/undrop": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** Bring back a dropped table */
        post: {
            parameters: {
                query?: never;
                header?: never;
                path: {
                    id: string;
                };
                cookie?: never;
            };
            requestBody?: never;
            responses: {
                /** @description Done */
                204: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content?: never;
                };
                default: components["responses"]["Failure"];
            };
        };
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/datasets/{id}/vacuum": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** Expire snapshots and delete unreferenced files now */
        post: {
            parameters: {
                query?: never;
                header?: never;
                path: {
                    id: string;
                };
                cookie?: never;
            };
            requestBody?: {
                content: {
                    "application/json": {
                        DryRun?: boolean | null;
                        Force?: boolean | null;
                        RetainHours?: number | null;
                    };
                };
            };
            responses: {
                /** @description Done */
                200: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": {
                            BytesDeleted: number;
                            DryRun: boolean;
                            Files: string[];
                            FilesDeferred: number;
                            FilesDeleted: number;
                            KeptOutside: string[];
                            OrphansDeleted: number;
                            OrphansMarked: number;
                            Refs: string[];
                            RefsExpired: number;
                            Snapshots: number[];
                            SnapshotsExpired: number;
                            Warning?: string | null;
                        };
                    };
                };
                default: components["responses"]["Failure"];
            };
        };
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/declarations.schema.json": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** Get the JSON Schema of a declaration */
        get: {
            parameters: {
                query?: never;
                header?: never;
                path?: never;
                cookie?: never;
            };
            requestBody?: never;
            responses: {
                /** @description Done */
                200: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": Record<string, unknown>;
                    };
                };
                default: components["responses"]["Failure"];
            };
        };
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/export": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** Get declarations for all that exists */
        get: {
            parameters: {
                query?: {
                    topics?: boolean;
                };
                header?: never;
                path?: never;
                cookie?: never;
            };
            requestBody?: never;
            responses: {
                /** @description Done */
                200: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": {
                            Documents: {
                                Kind: string;
                                Name: string;
                                Spec: Record<string, unknown>;
                            }[];
                        };
                    };
                };
                default: components["responses"]["Failure"];
            };
        };
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/health": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** Get the findings of all tables */
        get: {
            parameters: {
                query?: never;
                header?: never;
                path?: never;
                cookie?: never;
            };
            requestBody?: never;
            responses: {
                /** @description Done */
                200: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": {
                            Tables: {
                                Bytes: number;
                                ClusteringOverlap?: number | null;
                                DataFiles: number;
                                DeleteBurden: number;
                                DeleteFiles: number;
                                Findings: {
                                    Action?: {
                                        Body: Record<string, unknown>;
                                        Effect: string;
                                        HasDryRun: boolean;
                                        Label: string;
                                        Method: string;
                                        OnWarehouse: boolean;
                                        Path: string;
                                        Privilege: string;
                                    } | null;
                                    Check: string;
                                    Message: string;
                                    Remedy: string;
                                    Severity: string;
                                }[];
                                LastWriteTime?: string | null;
                                Manifests: number;
                                PartitionSkew: number;
                                Partitions: number;
                                Rows: number;
                                SmallFileShare: number;
                                SmallFiles: number;
                                Snapshots: number;
                                Table: string;
                            }[];
                        };
                    };
                };
                default: components["responses"]["Failure"];
            };
        };
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/kafka-clusters": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** List the Kafka clusters */
        get: {
            parameters: {
                query?: never;
                header?: never;
                path?: never;
                cookie?: never;
            };
            requestBody?: never;
            responses: {
                /** @description Done */
                200: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": {
                            Clusters: {
                                Name: string;
                                Spec: Record<string, unknown>;
                            }[];
                        };
                    };
                };
                default: components["responses"]["Failure"];
            };
        };
        put?: never;
        /** Declare a Kafka cluster */
        post: {
            parameters: {
                query?: never;
                header?: never;
                path?: never;
                cookie?: never;
            };
            requestBody?: {
                content: {
                    "application/json": {
                        Client: Record<string, unknown>;
                        Name?: string | null;
                        SchemaRegistry?: Record<string, unknown> | null;
                    };
                };
            };
            responses: {
                /** @description Done */
                201: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": {
                            Name: string;
                            Outcome: string;
                        };
                    };
                };
                default: components["responses"]["Failure"];
            };
        };
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/kafka-clusters/{name}": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        /** Declare or replace a Kafka cluster */
        put: {
            parameters: {
                query?: never;
                header?: never;
                path: {
                    name: string;
                };
                cookie?: never;
            };
            requestBody?: {
                content: {
                    "application/json": {
                        Client: Record<string, unknown>;
                        Name?: string | null;
                        SchemaRegistry?: Record<string, unknown> | null;
                    };
                };
            };
            responses: {
                /** @description Done */
                200: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": {
                            Name: string;
                            Outcome: string;
                        };
                    };
                };
                default: components["responses"]["Failure"];
            };
        };
        post?: never;
        /** Delete a Kafka cluster that no pipeline uses */
        delete: {
            parameters: {
                query?: never;
                header?: never;
                path: {
                    name: string;
                };
                cookie?: never;
            };
            requestBody?: never;
            responses: {
                /** @description Done */
                204: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content?: never;
                };
                default: components["responses"]["Failure"];
            };
        };
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/maintenance/pause": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** Stop all rewriting, deletion and moves */
        post: {
            parameters: {
                query?: never;
                header?: never;
                path?: never;
                cookie?: never;
            };
            requestBody?: never;
            responses: {
                /** @description Done */
                200: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": {
                            Paused: boolean;
                            PausedOn?: string | null;
                        };
                    };
                };
                default: components["responses"]["Failure"];
            };
        };
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/maintenance/resume": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** Let them go on */
        post: {
            parameters: {
                query?: never;
                header?: never;
                path?: never;
                cookie?: never;
            };
            requestBody?: never;
            responses: {
                /** @description Done */
                200: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": {
                            Paused: boolean;
                            PausedOn?: string | null;
                        };
                    };
                };
                default: components["responses"]["Failure"];
            };
        };
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/namespaces/{namespace}/optimizers": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** Get one optimizer's effective settings, or without a type all as Optimizers */
        get: {
            parameters: {
                query?: {
                    type?: string;
                };
                header?: never;
                path: {
                    namespace: string;
                };
                cookie?: never;
            };
            requestBody?: never;
            responses: {
                /** @description Done */
                200: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": Record<string, unknown>;
                    };
                };
                default: components["responses"]["Failure"];
            };
        };
        /** Change the given fields of an optimizer; null resets one */
        put: {
            parameters: {
                query?: {
                    type?: string;
                };
                header?: never;
                path: {
                    namespace: string;
                };
                cookie?: never;
            };
            requestBody?: {
                content: {
                    "application/json": {
                        Configuration?: Record<string, unknown> | null;
                        Enabled?: boolean | null;
                    };
                };
            };
            responses: {
                /** @description Done */
                200: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": {
                            Configuration: Record<string, unknown>;
                            Enabled: boolean;
                            Paused: boolean;
                            Source: string;
                            Sources: Record<string, unknown>;
                            Type: string;
                            Warnings: string[];
                        };
                    };
                };
                default: components["responses"]["Failure"];
            };
        };
        /** Create an optimizer */
        post: {
            parameters: {
                query?: {
                    type?: string;
                };
                header?: never;
                path: {
                    namespace: string;
                };
                cookie?: never;
            };
            requestBody?: {
                content: {
                    "application/json": {
                        Configuration?: Record<string, unknown> | null;
                        Enabled?: boolean | null;
                    };
                };
            };
            responses: {
                /** @description Done */
                201: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": {
                            Configuration: Record<string, unknown>;
                            Enabled: boolean;
                            Paused: boolean;
                            Source: string;
                            Sources: Record<string, unknown>;
                            Type: string;
                            Warnings: string[];
                        };
                    };
                };
                default: components["responses"]["Failure"];
            };
        };
        /** Turn an optimizer off, or with inherit forget its settings */
        delete: {
            parameters: {
                query?: {
                    inherit?: boolean;
                    type?: string;
                };
                header?: never;
                path: {
                    namespace: string;
                };
                cookie?: never;
            };
            requestBody?: never;
            responses: {
                /** @description Done */
                204: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content?: never;
                };
                default: components["responses"]["Failure"];
            };
        };
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/openapi.json": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** Describe every route */
        get: {
            parameters: {
                query?: never;
                header?: never;
                path?: never;
                cookie?: never;
            };
            requestBody?: never;
            responses: {
                /** @description Done */
                200: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": Record<string, unknown>;
                    };
                };
                default: components["responses"]["Failure"];
            };
        };
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/optimizers": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** Get one optimizer's effective settings, or without a type all as Optimizers */
        get: {
            parameters: {
                query?: {
                    type?: string;
                };
                header?: never;
                path?: never;
                cookie?: never;
            };
            requestBody?: never;
            responses: {
                /** @description Done */
                200: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": Record<string, unknown>;
                    };
                };
                default: components["responses"]["Failure"];
            };
        };
        /** Change the given fields of an optimizer; null resets one */
        put: {
            parameters: {
                query?: {
                    type?: string;
                };
                header?: never;
                path?: never;
                cookie?: never;
            };
            requestBody?: {
                content: {
                    "application/json": {
                        Configuration?: Record<string, unknown> | null;
                        Enabled?: boolean | null;
                    };
                };
            };
            responses: {
                /** @description Done */
                200: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": {
                            Configuration: Record<string, unknown>;
                            Enabled: boolean;
                            Paused: boolean;
                            Source: string;
                            Sources: Record<string, unknown>;
                            Type: string;
                            Warnings: string[];
                        };
                    };
                };
                default: components["responses"]["Failure"];
            };
        };
        /** Create an optimizer */
        post: {
            parameters: {
                query?: {
                    type?: string;
                };
                header?: never;
                path?: never;
                cookie?: never;
            };
            requestBody?: {
                content: {
                    "application/json": {
                        Configuration?: Record<string, unknown> | null;
                        Enabled?: boolean | null;
                    };
                };
            };
            responses: {
                /** @description Done */
                201: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": {
                            Configuration: Record<string, unknown>;
                            Enabled: boolean;
                            Paused: boolean;
                            Source: string;
                            Sources: Record<string, unknown>;
                            Type: string;
                            Warnings: string[];
                        };
                    };
                };
                default: components["responses"]["Failure"];
            };
        };
        /** Turn an optimizer off, or with inherit forget its settings */
        delete: {
            parameters: {
                query?: {
                    inherit?: boolean;
                    type?: string;
                };
                header?: never;
                path?: never;
                cookie?: never;
            };
            requestBody?: never;
            responses: {
                /** @description Done */
                204: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content?: never;
                };
                default: components["responses"]["Failure"];
            };
        };
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/overview": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** List tables with their health and cost, by what needs attention */
        get: {
            parameters: {
                query?: {
                    limit?: number;
                    namespace?: string;
                    offset?: number;
                    owner?: string;
                    search?: string;
                    sensitivity?: string;
                    sort?: string;
                };
                header?: never;
                path?: never;
                cookie?: never;
            };
            requestBody?: never;
            responses: {
                /** @description Done */
                200: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": {
                            Namespaces: {
                                Bytes: number;
                                Name: string;
                                NeedAttention: number;
                                Tables: number;
                            }[];
                            Owners: string[];
                            Pending: number;
                            Sensitivities: string[];
                            Tables: {
                                Bytes: number;
                                DataFiles: number;
                                Format?: string | null;
                                LastWriteTime?: string | null;
                                MonthlyCost: number;
                                Name: string;
                                Namespace: string;
                                Notes: number;
                                Owner?: string | null;
                                Rows: number;
                                Sensitivity?: string | null;
                                SmallFileShare: number;
                                SmallFiles: number;
                                Tiers: {
                                    Bytes: number;
                                    Tier: string;
                                }[];
                                TopFinding?: string | null;
                                Warnings: number;
                            }[];
                            Total: number;
                            Totals: {
                                Bytes: number;
                                DataFiles: number;
                                MonthlyCost: number;
                                NeedAttention: number;
                                SmallFiles: number;
                                Tables: number;
                                Tiers: {
                                    Bytes: number;
                                    Tier: string;
                                }[];
                            };
                        };
                    };
                };
                default: components["responses"]["Failure"];
            };
        };
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/pipelines": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** List the pipelines with their status */
        get: {
            parameters: {
                query?: never;
                header?: never;
                path?: never;
                cookie?: never;
            };
            requestBody?: never;
            responses: {
                /** @description Done */
                200: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": {
                            Pipelines: {
                                ConsumerGroup: string;
                                FreshnessSeconds?: number | null;
                                KafkaError?: string | null;
                                Lag?: number | null;
                                LastCommitTime?: string | null;
                                LastError?: string | null;
                                LastErrorCause?: string | null;
                                LastErrorTime?: string | null;
                                Name: string;
                                Paused: boolean;
                                RecordsPerSecond: number;
                                Spec: Record<string, unknown>;
                                State: string;
                                Topics: {
                                    DeadLetterTable: string;
                                    FreshnessSeconds?: number | null;
                                    Lag?: number | null;
                                    LastCommitTime?: string | null;
                                    LastError?: string | null;
                                    LastErrorCause?: string | null;
                                    LastErrorTime?: string | null;
                                    Partitions: {
                                        Committed?: number | null;
                                        End?: number | null;
                                        Partition: number;
                                    }[];
                                    RecordsPerSecond: number;
                                    State: string;
                                    Table: string;
                                    Topic: string;
                                }[];
                            }[];
                        };
                    };
                };
                default: components["responses"]["Failure"];
            };
        };
        put?: never;
        /** Declare a pipeline */
        post: {
            parameters: {
                query?: never;
                header?: never;
                path?: never;
                cookie?: never;
            };
            requestBody?: {
                content: {
                    "application/json": {
                        Cluster: string;
                        CommitInterval?: string | null;
                        CommitSize?: string | null;
                        DeadLetterTable?: string | null;
                        Format: string;
                        Keys?: string[];
                        Layout?: string | null;
                        Mode?: string | null;
                        Name?: string | null;
                        OnError?: string | null;
                        Owner?: string | null;
                        PartitionBy?: string[];
                        Properties?: Record<string, unknown> | null;
                        StartFrom?: string | null;
                        Table: string;
                        TableFormat?: string | null;
                        Topic?: string | null;
                        TopicPattern?: string | null;
                        WriteMode?: string | null;
                    };
                };
            };
            responses: {
                /** @description Done */
                201: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": {
                            Name: string;
                            Outcome: string;
                        };
                    };
                };
                default: components["responses"]["Failure"];
            };
        };
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/pipelines/{name}": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** Get a pipeline with its status */
        get: {
            parameters: {
                query?: never;
                header?: never;
                path: {
                    name: string;
                };
                cookie?: never;
            };
            requestBody?: never;
            responses: {
                /** @description Done */
                200: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": {
                            ConsumerGroup: string;
                            FreshnessSeconds?: number | null;
                            KafkaError?: string | null;
                            Lag?: number | null;
                            LastCommitTime?: string | null;
                            LastError?: string | null;
                            LastErrorCause?: string | null;
                            LastErrorTime?: string | null;
                            Name: string;
                            Paused: boolean;
                            RecordsPerSecond: number;
                            Spec: Record<string, unknown>;
                            State: string;
                            Topics: {
                                DeadLetterTable: string;
                                FreshnessSeconds?: number | null;
                                Lag?: number | null;
                                LastCommitTime?: string | null;
                                LastError?: string | null;
                                LastErrorCause?: string | null;
                                LastErrorTime?: string | null;
                                Partitions: {
                                    Committed?: number | null;
                                    End?: number | null;
                                    Partition: number;
                                }[];
                                RecordsPerSecond: number;
                                State: string;
                                Table: string;
                                Topic: string;
                            }[];
                        };
                    };
                };
                default: components["responses"]["Failure"];
            };
        };
        /** Declare or replace a pipeline */
        put: {
            parameters: {
                query?: never;
                header?: never;
                path: {
                    name: string;
                };
                cookie?: never;
            };
            requestBody?: {
                content: {
                    "application/json": {
                        Cluster: string;
                        CommitInterval?: string | null;
                        CommitSize?: string | null;
                        DeadLetterTable?: string | null;
                        Format: string;
                        Keys?: string[];
                        Layout?: string | null;
                        Mode?: string | null;
                        Name?: string | null;
                        OnError?: string | null;
                        Owner?: string | null;
                        PartitionBy?: string[];
                        Properties?: Record<string, unknown> | null;
                        StartFrom?: string | null;
                        Table: string;
                        TableFormat?: string | null;
                        Topic?: string | null;
                        TopicPattern?: string | null;
                        WriteMode?: string | null;
                    };
                };
            };
            responses: {
                /** @description Done */
                200: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": {
                            Name: string;
                            Outcome: string;
                        };
                    };
                };
                default: components["responses"]["Failure"];
            };
        };
        post?: never;
        /** Delete a pipeline, and keep its tables */
        delete: {
            parameters: {
                query?: never;
                header?: never;
                path: {
                    name: string;
                };
                cookie?: never;
            };
            requestBody?: never;
            responses: {
                /** @description Done */
                204: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content?: never;
                };
                default: components["responses"]["Failure"];
            };
        };
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/pipelines/{name}/dead-letters": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** Count a pipeline's dead letters */
        get: {
            parameters: {
                query?: never;
                header?: never;
                path: {
                    name: string;
                };
                cookie?: never;
            };
            requestBody?: never;
            responses: {
                /** @description Done */
                200: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": {
                            Tables: {
                                Count: number;
                                MayRead: boolean;
                                Table: string;
                                Topic: string;
                            }[];
                        };
                    };
                };
                default: components["responses"]["Failure"];
            };
        };
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/pipelines/{name}/pause": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** Pause a pipeline */
        post: {
            parameters: {
                query?: never;
                header?: never;
                path: {
                    name: string;
                };
                cookie?: never;
            };
            requestBody?: never;
            responses: {
                /** @description Done */
                200: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": {
                            Name: string;
                            Paused: boolean;
                        };
                    };
                };
                default: components["responses"]["Failure"];
            };
        };
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/pipelines/{name}/replay": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** Decode a pipeline's dead letters again */
        post: {
            parameters: {
                query?: never;
                header?: never;
                path: {
                    name: string;
                };
                cookie?: never;
            };
            requestBody?: {
                content: {
                    "application/json": {
                        Force?: boolean | null;
                        Topic?: string | null;
                    };
                };
            };
            responses: {
                /** @description Done */
                200: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": {
                            LastReason?: string | null;
                            Remaining: number;
                            Replayed: number;
                        };
                    };
                };
                default: components["responses"]["Failure"];
            };
        };
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/pipelines/{name}/republish": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** Write a range of a pipeline's table to a topic */
        post: {
            parameters: {
                query?: never;
                header?: never;
                path: {
                    name: string;
                };
                cookie?: never;
            };
            requestBody?: {
                content: {
                    "application/json": {
                        FirstOffset?: number | null;
                        LastOffset?: number | null;
                        Partition?: number | null;
                        Repartition?: boolean | null;
                        Since?: string | null;
                        ToCluster?: string | null;
                        ToTopic: string;
                        Topic?: string | null;
                        Until?: string | null;
                    };
                };
            };
            responses: {
                /** @description Done */
                200: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": {
                            Records: number;
                        };
                    };
                };
                default: components["responses"]["Failure"];
            };
        };
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/pipelines/{name}/resume": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** Resume a pipeline, perhaps from another place */
        post: {
            parameters: {
                query?: never;
                header?: never;
                path: {
                    name: string;
                };
                cookie?: never;
            };
            requestBody?: {
                content: {
                    "application/json": {
                        From?: string | null;
                        Topic?: string | null;
                    };
                };
            };
            responses: {
                /** @description Done */
                200: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": {
                            Name: string;
                            Paused: boolean;
                        };
                    };
                };
                default: components["responses"]["Failure"];
            };
        };
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/pipelines/{name}/verify": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** Compare a pipeline's tables with Kafka */
        post: {
            parameters: {
                query?: never;
                header?: never;
                path: {
                    name: string;
                };
                cookie?: never;
            };
            requestBody?: {
                content: {
                    "application/json": {
                        FirstOffset?: number | null;
                        LastOffset?: number | null;
                        Partition?: number | null;
                        Sample?: number | null;
                        Since?: string | null;
                        Topic?: string | null;
                        Until?: string | null;
                    };
                };
            };
            responses: {
                /** @description Done */
                200: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": {
                            Changed: number;
                            Checked: number;
                            DeadLetters: number;
                            Duplicates: number;
                            Faults: {
                                FirstOffset: number;
                                Kind: string;
                                LastOffset: number;
                                Partition: number;
                                Topic: string;
                            }[];
                            Gaps: number;
                            OnlyInTable: number;
                        };
                    };
                };
                default: components["responses"]["Failure"];
            };
        };
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/plan": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** Compare declarations with what exists */
        post: {
            parameters: {
                query?: never;
                header?: never;
                path?: never;
                cookie?: never;
            };
            requestBody?: {
                content: {
                    "application/json": {
                        AllowDestroy?: boolean | null;
                        Documents?: {
                            File?: string | null;
                            Kind: string;
                            Line?: number | null;
                            Lines?: Record<string, unknown> | null;
                            Name: string;
                            Spec: Record<string, unknown>;
                        }[];
                        Prune?: boolean | null;
                        Set?: string | null;
                    };
                };
            };
            responses: {
                /** @description Done */
                200: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": {
                            Changes: {
                                Action: string;
                                Differences: {
                                    Destroys: boolean;
                                    Text: string;
                                }[];
                                Drift: boolean;
                                Kind: string;
                                Name: string;
                                Place?: string | null;
                            }[];
                            Unchanged: number;
                        };
                    };
                };
                default: components["responses"]["Failure"];
            };
        };
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/principals": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** List principals */
        get: {
            parameters: {
                query?: never;
                header?: never;
                path?: never;
                cookie?: never;
            };
            requestBody?: never;
            responses: {
                /** @description Done */
                200: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": {
                            Principals: {
                                Name: string;
                                Roles: string[];
                            }[];
                        };
                    };
                };
                default: components["responses"]["Failure"];
            };
        };
        put?: never;
        /** Create a principal, and show its secret once */
        post: {
            parameters: {
                query?: never;
                header?: never;
                path?: never;
                cookie?: never;
            };
            requestBody?: {
                content: {
                    "application/json": {
                        Name: string;
                        Roles?: string[];
                    };
                };
            };
            responses: {
                /** @description Done */
                201: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": {
                            Name: string;
                            Roles: string[];
                            Secret?: string | null;
                        };
                    };
                };
                default: components["responses"]["Failure"];
            };
        };
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/principals/{principal}": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        post?: never;
        /** Delete a principal */
        delete: {
            parameters: {
                query?: never;
                header?: never;
                path: {
                    principal: string;
                };
                cookie?: never;
            };
            requestBody?: never;
            responses: {
                /** @description Done */
                204: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content?: never;
                };
                default: components["responses"]["Failure"];
            };
        };
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/principals/{principal}/secret": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** Replace a secret, which ends its tokens */
        post: {
            parameters: {
                query?: never;
                header?: never;
                path: {
                    principal: string;
                };
                cookie?: never;
            };
            requestBody?: never;
            responses: {
                /** @description Done */
                200: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": {
                            Name: string;
                            Secret: string;
                        };
                    };
                };
                default: components["responses"]["Failure"];
            };
        };
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/roles": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** List roles with their grants */
        get: {
            parameters: {
                query?: never;
                header?: never;
                path?: never;
                cookie?: never;
            };
            requestBody?: never;
            responses: {
                /** @description Done */
                200: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": {
                            Roles: {
                                Grants: {
                                    Namespace?: string | null;
                                    Privilege: string;
                                    Table?: string | null;
                                }[];
                                Name: string;
                            }[];
                        };
                    };
                };
                default: components["responses"]["Failure"];
            };
        };
        put?: never;
        /** Create a role */
        post: {
            parameters: {
                query?: never;
                header?: never;
                path?: never;
                cookie?: never;
            };
            requestBody?: {
                content: {
                    "application/json": {
                        Name: string;
                    };
                };
            };
            responses: {
                /** @description Done */
                201: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": {
                            Name: string;
                        };
                    };
                };
                default: components["responses"]["Failure"];
            };
        };
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/roles/{role}": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        post?: never;
        /** Delete a role and its grants */
        delete: {
            parameters: {
                query?: never;
                header?: never;
                path: {
                    role: string;
                };
                cookie?: never;
            };
            requestBody?: never;
            responses: {
                /** @description Done */
                204: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content?: never;
                };
                default: components["responses"]["Failure"];
            };
        };
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/roles/{role}/principals/{principal}": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        /** Give a principal a role */
        put: {
            parameters: {
                query?: never;
                header?: never;
                path: {
                    role: string;
                    principal: string;
                };
                cookie?: never;
            };
            requestBody?: never;
            responses: {
                /** @description Done */
                204: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content?: never;
                };
                default: components["responses"]["Failure"];
            };
        };
        post?: never;
        /** Take a role from a principal */
        delete: {
            parameters: {
                query?: never;
                header?: never;
                path: {
                    role: string;
                    principal: string;
                };
                cookie?: never;
            };
            requestBody?: never;
            responses: {
                /** @description Done */
                204: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content?: never;
                };
                default: components["responses"]["Failure"];
            };
        };
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/sql": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** Run statements */
        post: {
            parameters: {
                query?: never;
                header?: never;
                path?: never;
                cookie?: never;
            };
            requestBody?: {
                content: {
                    "application/json": {
                        Cells?: string | null;
                        FirstLine?: number | null;
                        QueryId?: string | null;
                        Session?: string | null;
                        Sql: string;
                        TimeoutSeconds?: number | null;
                    };
                };
            };
            responses: {
                /** @description Done */
                200: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": {
                            BytesScanned: number;
                            Columns: {
                                IsNumber: boolean;
                                Name: string;
                                Type: string;
                            }[];
                            InTransaction: boolean;
                            Rows: unknown[][];
                        };
                    };
                };
                default: components["responses"]["Failure"];
            };
        };
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/sql/queries/{query}": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        post?: never;
        /** Cancel a running request by its QueryId */
        delete: {
            parameters: {
                query?: never;
                header?: never;
                path: {
                    query: string;
                };
                cookie?: never;
            };
            requestBody?: never;
            responses: {
                /** @description Done */
                204: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content?: never;
                };
                default: components["responses"]["Failure"];
            };
        };
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/sql/sessions": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** Open a session, which keeps state between requests */
        post: {
            parameters: {
                query?: never;
                header?: never;
                path?: never;
                cookie?: never;
            };
            requestBody?: never;
            responses: {
                /** @description Done */
                201: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": {
                            Id: string;
                        };
                    };
                };
                default: components["responses"]["Failure"];
            };
        };
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/sql/sessions/{session}": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        post?: never;
        /** Close a session, and roll back its transaction */
        delete: {
            parameters: {
                query?: never;
                header?: never;
                path: {
                    session: string;
                };
                cookie?: never;
            };
            requestBody?: never;
            responses: {
                /** @description Done */
                204: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content?: never;
                };
                default: components["responses"]["Failure"];
            };
        };
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/templates": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** List the templates */
        get: {
            parameters: {
                query?: never;
                header?: never;
                path?: never;
                cookie?: never;
            };
            requestBody?: never;
            responses: {
                /** @description Done */
                200: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": {
                            Templates: {
                                BuiltIn: boolean;
                                ClusterBy: string[];
                                Columns: {
                                    Comment?: string | null;
                                    Name: string;
                                    Required?: boolean | null;
                                    Type: string;
                                }[];
                                Description?: string | null;
                                Format?: string | null;
                                Name: string;
                                Optimizers: {
                                    Configuration?: Record<string, unknown> | null;
                                    Enabled?: boolean | null;
                                    Type: string;
                                }[];
                                Owner?: string | null;
                                Partitions: {
                                    ColumnName: string;
                                    Transformation?: string | null;
                                    TransformationInput?: number | null;
                                }[];
                                Properties?: Record<string, unknown> | null;
                                Sensitivity?: string | null;
                            }[];
                        };
                    };
                };
                default: components["responses"]["Failure"];
            };
        };
        put?: never;
        /** Store a template */
        post: {
            parameters: {
                query?: never;
                header?: never;
                path?: never;
                cookie?: never;
            };
            requestBody?: {
                content: {
                    "application/json": {
                        ClusterBy?: string[];
                        Columns?: {
                            Comment?: string | null;
                            Name: string;
                            Required?: boolean | null;
                            Type: string;
                        }[];
                        Description?: string | null;
                        Format?: string | null;
                        Name?: string | null;
                        Optimizers?: {
                            Configuration?: Record<string, unknown> | null;
                            Enabled?: boolean | null;
                            Type: string;
                        }[];
                        Owner?: string | null;
                        Partitions?: {
                            ColumnName: string;
                            Transformation?: string | null;
                            TransformationInput?: number | null;
                        }[];
                        Properties?: Record<string, unknown> | null;
                        Sensitivity?: string | null;
                    };
                };
            };
            responses: {
                /** @description Done */
                201: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": {
                            BuiltIn: boolean;
                            ClusterBy: string[];
                            Columns: {
                                Comment?: string | null;
                                Name: string;
                                Required?: boolean | null;
                                Type: string;
                            }[];
                            Description?: string | null;
                            Format?: string | null;
                            Name: string;
                            Optimizers: {
                                Configuration?: Record<string, unknown> | null;
                                Enabled?: boolean | null;
                                Type: string;
                            }[];
                            Owner?: string | null;
                            Partitions: {
                                ColumnName: string;
                                Transformation?: string | null;
                                TransformationInput?: number | null;
                            }[];
                            Properties?: Record<string, unknown> | null;
                            Sensitivity?: string | null;
                        };
                    };
                };
                default: components["responses"]["Failure"];
            };
        };
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/templates/{name}": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** Get a template */
        get: {
            parameters: {
                query?: never;
                header?: never;
                path: {
                    name: string;
                };
                cookie?: never;
            };
            requestBody?: never;
            responses: {
                /** @description Done */
                200: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": {
                            BuiltIn: boolean;
                            ClusterBy: string[];
                            Columns: {
                                Comment?: string | null;
                                Name: string;
                                Required?: boolean | null;
                                Type: string;
                            }[];
                            Description?: string | null;
                            Format?: string | null;
                            Name: string;
                            Optimizers: {
                                Configuration?: Record<string, unknown> | null;
                                Enabled?: boolean | null;
                                Type: string;
                            }[];
                            Owner?: string | null;
                            Partitions: {
                                ColumnName: string;
                                Transformation?: string | null;
                                TransformationInput?: number | null;
                            }[];
                            Properties?: Record<string, unknown> | null;
                            Sensitivity?: string | null;
                        };
                    };
                };
                default: components["responses"]["Failure"];
            };
        };
        /** Store or replace a template */
        put: {
            parameters: {
                query?: never;
                header?: never;
                path: {
                    name: string;
                };
                cookie?: never;
            };
            requestBody?: {
                content: {
                    "application/json": {
                        ClusterBy?: string[];
                        Columns?: {
                            Comment?: string | null;
                            Name: string;
                            Required?: boolean | null;
                            Type: string;
                        }[];
                        Description?: string | null;
                        Format?: string | null;
                        Name?: string | null;
                        Optimizers?: {
                            Configuration?: Record<string, unknown> | null;
                            Enabled?: boolean | null;
                            Type: string;
                        }[];
                        Owner?: string | null;
                        Partitions?: {
                            ColumnName: string;
                            Transformation?: string | null;
                            TransformationInput?: number | null;
                        }[];
                        Properties?: Record<string, unknown> | null;
                        Sensitivity?: string | null;
                    };
                };
            };
            responses: {
                /** @description Done */
                200: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": {
                            BuiltIn: boolean;
                            ClusterBy: string[];
                            Columns: {
                                Comment?: string | null;
                                Name: string;
                                Required?: boolean | null;
                                Type: string;
                            }[];
                            Description?: string | null;
                            Format?: string | null;
                            Name: string;
                            Optimizers: {
                                Configuration?: Record<string, unknown> | null;
                                Enabled?: boolean | null;
                                Type: string;
                            }[];
                            Owner?: string | null;
                            Partitions: {
                                ColumnName: string;
                                Transformation?: string | null;
                                TransformationInput?: number | null;
                            }[];
                            Properties?: Record<string, unknown> | null;
                            Sensitivity?: string | null;
                        };
                    };
                };
                default: components["responses"]["Failure"];
            };
        };
        post?: never;
        /** Delete a template; its datasets stay */
        delete: {
            parameters: {
                query?: never;
                header?: never;
                path: {
                    name: string;
                };
                cookie?: never;
            };
            requestBody?: never;
            responses: {
                /** @description Done */
                204: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content?: never;
                };
                default: components["responses"]["Failure"];
            };
        };
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/tiers/inventory": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** Import entries of an S3 Inventory report */
        post: {
            parameters: {
                query?: never;
                header?: never;
                path?: never;
                cookie?: never;
            };
            requestBody?: {
                content: {
                    "application/json": {
                        Files?: {
                            Location: string;
                            Tier: string;
                            TimeMs: number;
                        }[];
                    };
                };
            };
            responses: {
                /** @description Done */
                200: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": {
                            Matched: number;
                        };
                    };
                };
                default: components["responses"]["Failure"];
            };
        };
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/views/{id}/cutover": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** Point a view at a table that has its rows, or back */
        post: {
            parameters: {
                query?: never;
                header?: never;
                path: {
                    id: string;
                };
                cookie?: never;
            };
            requestBody?: {
                content: {
                    "application/json": {
                        Back?: boolean | null;
                        By?: string[];
                        Create?: boolean | null;
                        Key?: string[];
                        Map?: Record<string, unknown> | null;
                        Samples?: number | null;
                        To?: string | null;
                        Where?: string | null;
                    };
                };
            };
            responses: {
                /** @description Done */
                200: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": {
                            Comparison?: Record<string, unknown> | null;
                            Done: boolean;
                            From?: string | null;
                            To?: string | null;
                            Version: number;
                            View: string;
                            Warnings: string[];
                        };
                    };
                };
                default: components["responses"]["Failure"];
            };
        };
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/whoami": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** Show the caller's roles and grants */
        get: {
            parameters: {
                query?: never;
                header?: never;
                path?: never;
                cookie?: never;
            };
            requestBody?: never;
            responses: {
                /** @description Done */
                200: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": {
                            Grants: {
                                Namespace?: string | null;
                                Privilege: string;
                                Table?: string | null;
                            }[];
                            Name: string;
                            Roles: string[];
                        };
                    };
                };
                default: components["responses"]["Failure"];
            };
        };
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
}
export type webhooks = Record<string, never>;
export interface components {
    schemas: never;
    responses: {
        /** @description Refused or failed */
        Failure: {
            headers: {
                [name: string]: unknown;
            };
            content: {
                "application/json": {
                    Error: {
                        Hint?: string | null;
                        Kind: string;
                        Message: string;
                        Problems: {
                            Field: string;
                            Message: string;
                        }[];
                    };
                };
            };
        };
    };
    parameters: never;
    requestBodies: never;
    headers: never;
    pathItems: never;
}
export type $defs = Record<string, never>;
export type operations = Record<string, never>;
